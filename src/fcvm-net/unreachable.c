#include "unreachable.h"

#include <netinet/icmp6.h>

#include "core/addresses.h"
#include "ports.h"
#include "rules.h"
#include "slirp.h"

/* Any that the kernel has no use for. In it, the guest's address is the router's own. */
#define TABLE 100

/* No error is longer than IPv6's smallest MTU. */
#define MAX_ERROR_SIZE 1280

static int divert(const struct router *router, struct fcvm_error *err)
{
	struct device loopback = device_loopback(router->socket, err);
	const struct rule rule = {
		.priority = RULE_EXCEPTIONS,
		.table = TABLE,
		.device = SLIRP_DEVICE,
		.from = fcvm_network_of(SLIRP_LINK_LOCAL),
		.to = fcvm_network_of(FCVM_GUEST_IPV6),
	};

	device_add_local_route(&loopback, FCVM_GUEST_IPV6, TABLE);
	return loopback.result
		       ?: netlink_check(rule_add(router->socket, &rule), "add",
					"the VM's routing rules", err);
}

int unreachable_open(const struct router *router, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd =
		socket(AF_INET6, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, IPPROTO_ICMPV6);
	struct icmp6_filter wanted;

	ICMP6_FILTER_SETBLOCKALL(&wanted);
	ICMP6_FILTER_SETPASS(ICMP6_DST_UNREACH, &wanted);
	if (fd < 0 || setsockopt(fd, IPPROTO_ICMPV6, ICMP6_FILTER, &wanted, sizeof(wanted)) < 0)
		return fcvm_fail_errno(err, "open a socket for ICMPv6");
	return divert(router, err) ?: fcvm_take_fd(&fd);
}

/* What the guest itself has sent here only goes back to it. */
void unreachable_pass_on(void *object, short events)
{
	struct fcvm_address address = fcvm_network_of(FCVM_GUEST_IPV6);
	union socket_address guest = socket_address_of(&address, 0);
	uint8_t message[MAX_ERROR_SIZE];
	const int *fd = object;
	ssize_t size = recv(*fd, message, sizeof(message), 0);

	(void)events;
	if (size > 0)
		sendto(*fd, message, (size_t)size, 0, &guest.any, sizeof(guest));
}
