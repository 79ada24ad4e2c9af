#include "blocklist.h"

#include "namespace.h"
#include "rules.h"

/*
 * The host would take these for itself, or for IPv4 addresses, so nothing opens them. The kernel
 * forwards nothing to 0.0.0.0, to broadcast and multicast addresses or to fe80::/10, and
 * 127.0.0.0/8 is the router's own already.
 */
#define NEVER_OPENED "::/64"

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

static int block(const struct router *router, struct device *loopback, const char *text)
{
	struct fcvm_address network = fcvm_network_of(text);

	if (!has_family(router, network.family))
		return 0;
	device_add_local_route(loopback, text, RT_TABLE_LOCAL);
	return refuse_pings(router, &network);
}

int blocklist_apply(const struct router *router, struct fcvm_error *err)
{
	struct device loopback = device_loopback(router->socket, err);
	int r = postpone_own_addresses(router, AF_INET);

	if (r == 0 && router->has_ipv6)
		r = postpone_own_addresses(router, AF_INET6);
	for (const char *const *network = fcvm_guarded_networks; *network && r == 0; network++)
		r = block(router, &loopback, *network);
	if (r == 0)
		r = block(router, &loopback, NEVER_OPENED);
	if (r == -NLE_OPNOTSUPP || r == -NLE_AF_NOSUPPORT)
		return fcvm_fail(err, -ENOTSUP,
				 "this kernel cannot keep a guest from the host; it needs "
				 "CONFIG_IP_MULTIPLE_TABLES and CONFIG_IPV6_MULTIPLE_TABLES");
	return loopback.result ?: netlink_check(r, "add", "the VM's routing rules", err);
}

/* An exception holds for the router's own sockets too, through which DNS queries may pass. */
static int change_exception(const struct router *router, enum rule_priority priority,
			    int (*change)(struct nl_sock *socket, const struct rule *rule),
			    const struct fcvm_destination *destination, struct fcvm_error *err)
{
	struct rule rule = { priority, RT_TABLE_MAIN, .to = destination->network,
			     .ports = destination->ports };
	bool has_ports = destination->ports.first > 0;

	if (!fcvm_network_is_guarded(&rule.to) || !has_family(router, rule.to.family))
		return 0;
	if (destination->ports.first > FCVM_LAST_GUARDED_PORT)
		return fcvm_fail(err, -ERANGE,
				 "port %u of %s cannot be opened alone; use a lower one",
				 destination->ports.first, fcvm_address_format(&rule.to).text);
	int r = has_ports ? 0 : change(router->socket, &rule);

	rule.protocol = IPPROTO_TCP;
	if (has_ports && destination->type != SOCK_DGRAM)
		r = change(router->socket, &rule);
	rule.protocol = IPPROTO_UDP;
	if (r == 0 && has_ports && destination->type != SOCK_STREAM)
		r = change(router->socket, &rule);
	return netlink_check(r, change == rule_add ? "open the way to" : "close the way to",
			     fcvm_address_format(&rule.to).text, err);
}

int blocklist_open(const struct router *router, const struct fcvm_destination *destination,
		   struct fcvm_error *err)
{
	return change_exception(router, RULE_EXCEPTIONS, rule_add, destination, err);
}

static int change_all(const struct router *router, enum rule_priority priority,
		      int (*change)(struct nl_sock *socket, const struct rule *rule),
		      const struct fcvm_list *texts, struct fcvm_error *err)
{
	FCVM_AUTO_DESTINATIONS struct fcvm_destinations list = { 0 };
	int r = fcvm_destinations_parse(texts, &list, err);

	for (size_t i = 0; i < list.count && r == 0; i++)
		r = change_exception(router, priority, change, &list.items[i], err);
	return r;
}

int blocklist_open_all(const struct router *router, const struct fcvm_list *texts,
		       struct fcvm_error *err)
{
	return change_all(router, RULE_EXCEPTIONS, rule_add, texts, err);
}

/* The two lists have a priority each, so what is in both is open throughout. */
int blocklist_replace(const struct router *router, unsigned version, const struct fcvm_list *texts,
		      const struct fcvm_list *earlier, struct fcvm_error *err)
{
	return change_all(router, version % 2 ? RULE_ODD_LIST : RULE_EVEN_LIST, rule_add, texts,
			  err)
		       ?: change_all(router, version % 2 ? RULE_EVEN_LIST : RULE_ODD_LIST,
				     rule_remove, earlier, err);
}
