#include "packets.h"

#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <string.h>

#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_log.h>

#include "log.h"
#include "protocol.h"

struct packet {
	struct fcvm_address to;
	uint8_t protocol;
	size_t header_size;
};

static bool read_header(struct fcvm_bytes bytes, struct packet *ret)
{
	struct ip6_hdr v6;
	struct iphdr v4;

	if (bytes.length >= sizeof(v6) && bytes.data[0] >> 4 == 6) {
		memcpy(&v6, bytes.data, sizeof(v6));
		*ret = (struct packet){ { AF_INET6, .v6 = v6.ip6_dst, 128 },
					v6.ip6_nxt,
					sizeof(v6) };
		return true;
	}
	if (bytes.length < sizeof(v4))
		return false;
	memcpy(&v4, bytes.data, sizeof(v4));
	*ret = (struct packet){ { AF_INET, .v4 = { v4.daddr }, 32 }, v4.protocol, v4.ihl * 4UL };
	return true;
}

static void log_packet(const char *verdict, struct fcvm_bytes bytes)
{
	struct packet packet;
	uint16_t ports[2];

	if (!read_header(bytes, &packet))
		return;
	struct fcvm_address_text to = fcvm_address_format(&packet.to);

	if ((packet.protocol != IPPROTO_TCP && packet.protocol != IPPROTO_UDP) ||
	    bytes.length < packet.header_size + sizeof(ports)) {
		bool is_icmp = packet.protocol == IPPROTO_ICMP || packet.protocol == IPPROTO_ICMPV6;

		log_event("%s %s %s", verdict, is_icmp ? "icmp" : "ip", to.text);
		return;
	}
	memcpy(ports, bytes.data + packet.header_size, sizeof(ports));
	log_event("%s %s %s", verdict, packet.protocol == IPPROTO_TCP ? "tcp" : "udp",
		  fcvm_format_endpoint(to.text, ntohs(ports[1])).text);
}

void packets_log(struct fcvm_bytes datagram)
{
	int left = (int)datagram.length;

	for (struct nlmsghdr *message = (void *)datagram.data; left > 0 && nlmsg_ok(message, left);
	     message = nlmsg_next(message, &left)) {
		struct nlattr *prefix =
			nlmsg_find_attr(message, sizeof(struct nfgenmsg), NFULA_PREFIX);
		struct nlattr *packet =
			nlmsg_find_attr(message, sizeof(struct nfgenmsg), NFULA_PAYLOAD);

		if (prefix && packet)
			log_packet(
				nla_strcmp(prefix, EGRESS_ALLOWED) == 0 ? EGRESS_ALLOWED
									: EGRESS_REFUSED,
				(struct fcvm_bytes){ nla_data(packet), (size_t)nla_len(packet) });
	}
}

void packets_receive(void *fd, short events)
{
	_Alignas(struct nlmsghdr) uint8_t datagram[8 * FCVM_KIB];
	ssize_t size = recv(*(int *)fd, datagram, sizeof(datagram), MSG_DONTWAIT);

	(void)events;
	if (size > 0)
		packets_log((struct fcvm_bytes){ datagram, (size_t)size });
}
