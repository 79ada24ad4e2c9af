#include "pod/card.h"

#include <fcntl.h>
#include <net/if.h>
#include <string.h>
#include <sys/socket.h>

#include <linux/rtnetlink.h>

#include "core/io.h"
#include "core/pod.h"
#include "core/protocol.h"
#include "network.h"

/* The static agent has no libnl, so a request is built by hand: a header, and attributes. */
struct request {
	struct nlmsghdr header;
	union {
		struct ifaddrmsg address;
		struct rtmsg route;
	};
	uint8_t room[128];
};

static void put(struct request *request, uint16_t type, const void *value, size_t size)
{
	struct rtattr attribute = { (uint16_t)RTA_LENGTH(size), type };
	uint8_t *end = (uint8_t *)request + request->header.nlmsg_len;

	memcpy(mempcpy(end, &attribute, sizeof(attribute)), value, size);
	request->header.nlmsg_len += (uint32_t)RTA_SPACE(size);
}

/* Two interfaces of the host may have the same route, and here they are one. */
static int submit(int fd, struct request *request)
{
	struct {
		struct nlmsghdr header;
		struct nlmsgerr result;
	} answer = { 0 };

	request->header.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE;
	if (send(fd, request, request->header.nlmsg_len, 0) < 0 ||
	    recv(fd, &answer, sizeof(answer), 0) < 0)
		return fcvm_errno();
	return answer.result.error == -EEXIST ? 0 : answer.result.error;
}

static size_t address_size(const struct fcvm_route *route)
{
	return route->family == AF_INET ? 4 : sizeof(route->address);
}

static int add_address(int fd, uint32_t card, const struct fcvm_route *address)
{
	struct request request = {
		{ NLMSG_LENGTH(sizeof(request.address)), RTM_NEWADDR },
		.address = { address->family, address->prefix_length, IFA_F_NODAD,
			     .ifa_index = card },
	};

	put(&request, IFA_LOCAL, address->address, address_size(address));
	return submit(fd, &request);
}

static int add_route(int fd, uint32_t card, const struct fcvm_route *route)
{
	static const uint8_t none[sizeof(route->source)];
	struct request request = {
		{ NLMSG_LENGTH(sizeof(request.route)), RTM_NEWROUTE },
		.route = { route->family, route->prefix_length, .rtm_table = route->table,
			   .rtm_protocol = RTPROT_BOOT, .rtm_type = RTN_UNICAST,
			   .rtm_scope = route->has_gateway ? RT_SCOPE_UNIVERSE : RT_SCOPE_LINK },
	};

	put(&request, RTA_OIF, &card, sizeof(card));
	put(&request, RTA_DST, route->address, address_size(route));
	put(&request, RTA_PRIORITY, &route->metric, sizeof(route->metric));
	if (route->has_gateway)
		put(&request, RTA_GATEWAY, route->gateway, address_size(route));
	if (memcmp(route->source, none, sizeof(none)) != 0)
		put(&request, RTA_PREFSRC, route->source, address_size(route));
	return submit(fd, &request);
}

static int add_each(int fd, struct fcvm_bytes fields, uint16_t tag,
		    int (*add)(int fd, uint32_t card, const struct fcvm_route *route))
{
	uint32_t card = if_nametoindex(NETWORK_CARD);
	struct fcvm_route route;
	int r = 0;

	for (struct fcvm_bytes value; r == 0 && fcvm_next_tagged(&fields, tag, &value);)
		r = value.length == sizeof(route)
			    ? add(fd, card, memcpy(&route, value.data, sizeof(route)))
			    : -EPROTO;
	return r;
}

int card_connect(struct fcvm_bytes fields, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	unsigned mtu = (unsigned)fcvm_get_number(fields, FCVM_FIELD_MTU, 0);

	/* The host's end has the same addresses, and is a part of the loopback. */
	int r = fcvm_write_setting(AT_FDCWD,
				   "/proc/sys/net/ipv4/conf/" NETWORK_CARD "/route_localnet", "1")
			?: fcvm_write_setting(
				   AT_FDCWD,
				   "/proc/sys/net/ipv4/conf/" NETWORK_CARD "/accept_local", "1");
	if (r == 0)
		r = network_raise_card(mtu)
			    ?: add_each(fd, fields, FCVM_FIELD_ADDRESS, add_address);
	if (r == 0)
		r = add_each(fd, fields, FCVM_FIELD_ROUTE, add_route);
	return r < 0 ? fcvm_fail_code(err, r, "give the guest the container's network") : 0;
}
