#include "connections.h"

#include <arpa/inet.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <string.h>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>

#include "core/addresses.h"
#include "core/buffer.h"
#include "network.h"

#define OPENING_STATES (1U << TCP_SYN_SENT | 1U << TCP_SYN_RECV)
#define CLOSING_STATES (1U << TCP_FIN_WAIT1 | 1U << TCP_CLOSING | 1U << TCP_LAST_ACK)
#define CONNECTED_STATES (~(1U << TCP_LISTEN | 1U << TCP_CLOSE) & 0xfff)

static int diag = -1;
static struct fcvm_buffer noted; /* of struct inet_diag_msg */

static bool ask(uint16_t type, uint16_t flags, const struct inet_diag_req_v2 *request)
{
	const struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 request;
	} message = { { sizeof(message), type, NLM_F_REQUEST | flags }, *request };

	if (diag < 0)
		diag = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	return send(diag, &message, sizeof(message), 0) == sizeof(message);
}

static bool is_the_cards(uint8_t family, const uint32_t *address)
{
	struct in6_addr v6;

	if (family == AF_INET)
		return address[0] == inet_addr(FCVM_GUEST_IPV4);
	if (IN6_IS_ADDR_V4MAPPED(address))
		return is_the_cards(AF_INET, address + 3);
	inet_pton(AF_INET6, FCVM_GUEST_IPV6, &v6);
	return memcmp(address, &v6, sizeof(v6)) == 0;
}

/* False at the end of the list. */
static bool read_some(struct fcvm_buffer *found)
{
	static _Alignas(struct nlmsghdr) uint8_t answer[8192];
	ssize_t count = recv(diag, answer, sizeof(answer), 0);

	for (const struct nlmsghdr *header = (const void *)answer; NLMSG_OK(header, count);
	     header = NLMSG_NEXT(header, count)) {
		const struct inet_diag_msg *socket = NLMSG_DATA(header);

		if (header->nlmsg_type != SOCK_DIAG_BY_FAMILY)
			return false;
		if (is_the_cards(socket->idiag_family, socket->id.idiag_src) &&
		    !is_the_cards(socket->idiag_family, socket->id.idiag_dst))
			fcvm_buffer_append(found, socket, sizeof(*socket));
	}
	return count == 0;
}

static const struct inet_diag_msg *list(uint32_t states, struct fcvm_buffer *found)
{
	static const uint8_t families[] = { AF_INET, AF_INET6 };

	/* A card that is down has no connections, but keeps its servers. */
	if (!network_is_up())
		states &= 1U << TCP_LISTEN;
	for (size_t i = 0; i < FCVM_COUNT(families) && states; i++) {
		const struct inet_diag_req_v2 request = { families[i], IPPROTO_TCP,
							  .idiag_states = states };

		for (bool has_more = ask(SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, &request); has_more;)
			has_more = read_some(found);
	}
	return (const void *)found->data;
}

static void destroy(const struct inet_diag_msg *socket)
{
	const struct inet_diag_req_v2 request = { socket->idiag_family, IPPROTO_TCP,
						  .id = socket->id };
	char ignored;

	if (ask(SOCK_DESTROY, NLM_F_ACK, &request))
		recv(diag, &ignored, 1, 0);
}

void connections_note(void)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer found = { 0 };
	const struct inet_diag_msg *sockets = list(CONNECTED_STATES, &found);

	noted.length = 0;
	/* The remains of old connections could refuse a clone's new ones. They go once, here. */
	for (size_t i = 0; i < found.length / sizeof(*sockets); i++) {
		if (sockets[i].idiag_state == TCP_TIME_WAIT)
			destroy(&sockets[i]);
		else
			fcvm_buffer_append(&noted, &sockets[i], sizeof(*sockets));
	}
}

/* The IPv4 address of its other end, or 0. */
static in_addr_t peer_of(const struct inet_diag_msg *socket)
{
	const uint32_t *address = socket->id.idiag_dst;

	if (socket->idiag_family == AF_INET)
		return address[0];
	return IN6_IS_ADDR_V4MAPPED(address) ? address[3] : 0;
}

/* `peers` is an IPv4 network's address and then its mask, or empty. */
static bool leads_to(const struct inet_diag_msg *socket, struct fcvm_bytes peers)
{
	in_addr_t network[2];

	if (peers.length != sizeof(network))
		return false;
	memcpy(network, peers.data, sizeof(network));
	return (peer_of(socket) & network[1]) == network[0];
}

static uint16_t checksum(const void *bytes, size_t size)
{
	uint32_t sum = 0;
	uint16_t word;

	for (size_t at = 0; at < size; at += sizeof(word)) {
		memcpy(&word, (const char *)bytes + at, sizeof(word));
		sum += word;
	}
	sum = (sum & UINT16_MAX) + (sum >> 16);
	return (uint16_t) ~(sum + (sum >> 16));
}

/*
 * The VM's new router has never seen the connection. It takes one up from an acknowledgement, but
 * not from a FIN or a reset. So the kernel gets a segment that is out of place, and answers with
 * one.
 */
static void provoke_acknowledgement(int raw, const struct inet_diag_msg *socket)
{
	const struct sockaddr_in own = { AF_INET, .sin_addr = { inet_addr(FCVM_GUEST_IPV4) } };
	struct {
		struct iphdr ip;
		struct tcphdr tcp;
	} packet = {
		{ .protocol = IPPROTO_TCP,
		  .tot_len = htons(sizeof(packet.tcp)),
		  .saddr = peer_of(socket),
		  .daddr = own.sin_addr.s_addr },
		{ .source = socket->id.idiag_dport,
		  .dest = socket->id.idiag_sport,
		  .doff = sizeof(packet.tcp) / 4,
		  .ack = 1,
		  .window = UINT16_MAX },
	};

	/* With only those members set, the IP header sums as TCP's pseudo-header does. */
	packet.tcp.check = checksum(&packet, sizeof(packet));
	packet.ip.version = IPVERSION;
	packet.ip.ihl = sizeof(packet.ip) / 4;
	packet.ip.ttl = IPDEFTTL;
	sendto(raw, &packet, sizeof(packet), 0, (const struct sockaddr *)&own, sizeof(own));
}

void connections_reset(struct fcvm_bytes kept_peers)
{
	const struct inet_diag_msg *sockets = (const void *)noted.data;
	FCVM_AUTO_CLOSE int raw =
		kept_peers.length > 0 ? socket(AF_INET, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_RAW) : -1;

	for (size_t i = 0; i < noted.length / sizeof(*sockets); i++) {
		if (!leads_to(&sockets[i], kept_peers))
			destroy(&sockets[i]);
		else if (!(1U << sockets[i].idiag_state & OPENING_STATES))
			provoke_acknowledgement(raw, &sockets[i]);
	}
	noted.length = 0;
}

uint64_t connections_unsent(void)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer found = { 0 };
	const struct inet_diag_msg *sockets = list(CLOSING_STATES, &found);
	uint64_t total = 0;

	/* The closing itself counts as one byte. */
	for (size_t i = 0; i < found.length / sizeof(*sockets); i++)
		total += MAX(sockets[i].idiag_wqueue, 1) - 1;
	return total;
}

unsigned connections_find_bound_port(void)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer found = { 0 };
	const struct inet_diag_msg *servers = list(1U << TCP_LISTEN, &found);

	return found.length > 0 ? ntohs(servers->id.idiag_sport) : 0;
}
