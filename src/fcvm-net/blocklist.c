#include "blocklist.h"

#include "namespace.h"
#include "rules.h"
#include "slirp.h"

/*
 * The kernel forwards nothing to 0.0.0.0, to broadcast and multicast addresses or to fe80::/10, and
 * 127.0.0.0/8 is the router's own already.
 */
static const struct {
	const char *network;
	bool may_be_opened;
} blocked[] = {
	{ SLIRP_IPV4_ALIASES, true },
	{ SLIRP_IPV6_ALIASES, true },
	{ "169.254.0.0/16", true },
	{ "100.100.100.200", true }, /* Alibaba Cloud's metadata */
	{ "fd00:ec2::/64", true },   /* Amazon's */
	{ "fd20:ce::254", true },    /* Google's */
	/* The host would take these for itself, or for IPv4 addresses. */
	{ "::/64", false },
};

static bool has_family(const struct router *router, int family)
{
	return family == AF_INET || router->has_ipv6;
}

/* The look at the router's own addresses comes first, and so would leave no room for exceptions. */
static int postpone_own_addresses(const struct router *router, sa_family_t family)
{
	const struct rule first = { RULE_KERNELS, RT_TABLE_LOCAL, .to.family = family };
	const struct rule later = { RULE_OWN_ADDRESSES, RT_TABLE_LOCAL, .to.family = family };

	return rule_add(router->socket, &later) ?: rule_remove(router->socket, &first);
}

/* The router would answer a ping itself, as if it had got through. */
static int refuse_pings(const struct router *router, const struct fcvm_address *network)
{
	const struct rule rule = {
		.priority = RULE_PINGS,
		.device = TAP_DEVICE,
		.to = *network,
		.protocol = network->family == AF_INET ? IPPROTO_ICMP : IPPROTO_ICMPV6,
	};

	return rule_add(router->socket, &rule);
}

/* It holds for the router's own sockets too, through which a member's DNS queries pass. */
static int add_exception(const struct router *router, const struct destination *destination,
			 uint8_t protocol)
{
	const struct rule rule = {
		.priority = RULE_EXCEPTIONS,
		.table = RT_TABLE_MAIN,
		.to = destination->network,
		.protocol = protocol,
		.ports = destination->ports,
	};

	return rule_add(router->socket, &rule);
}

int blocklist_apply(const struct router *router, struct fcvm_error *err)
{
	struct device loopback = device_loopback(router->socket, err);
	int r = postpone_own_addresses(router, AF_INET);

	if (r == 0 && router->has_ipv6)
		r = postpone_own_addresses(router, AF_INET6);
	for (size_t i = 0; i < FCVM_COUNT(blocked) && r == 0; i++) {
		struct fcvm_address network = fcvm_network_of(blocked[i].network);

		if (!has_family(router, network.family))
			continue;
		device_add_local_route(&loopback, blocked[i].network, RT_TABLE_LOCAL);
		r = refuse_pings(router, &network);
	}
	if (r == -NLE_OPNOTSUPP || r == -NLE_AF_NOSUPPORT)
		return fcvm_fail(err, -ENOTSUP,
				 "this kernel cannot keep a guest from the host; it needs "
				 "CONFIG_IP_MULTIPLE_TABLES and CONFIG_IPV6_MULTIPLE_TABLES");
	return loopback.result ?: netlink_check(r, "add", "the VM's routing rules", err);
}

bool blocklist_covers(const struct fcvm_address *network)
{
	for (size_t i = 0; i < FCVM_COUNT(blocked); i++) {
		struct fcvm_address whole = fcvm_network_of(blocked[i].network);

		if (blocked[i].may_be_opened && fcvm_network_contains(&whole, network))
			return true;
	}
	return false;
}

int blocklist_open(const struct router *router, const struct destination *destination,
		   struct fcvm_error *err)
{
	bool has_ports = destination->ports.first > 0;
	int r = 0;

	if (!blocklist_covers(&destination->network) ||
	    !has_family(router, destination->network.family))
		return 0;
	if (destination->ports.first > RULE_LAST_PORT)
		return fcvm_fail(
			err, -ERANGE, "port %u of %s cannot be opened alone; use a lower one",
			destination->ports.first, fcvm_address_format(&destination->network).text);
	if (!has_ports)
		r = add_exception(router, destination, 0);
	if (has_ports && destination->type != SOCK_DGRAM)
		r = add_exception(router, destination, IPPROTO_TCP);
	if (r == 0 && has_ports && destination->type != SOCK_STREAM)
		r = add_exception(router, destination, IPPROTO_UDP);
	return netlink_check(r, "open the way to", fcvm_address_format(&destination->network).text,
			     err);
}
