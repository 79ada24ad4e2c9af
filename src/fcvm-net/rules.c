#include "rules.h"

#include <netlink/route/rule.h>

#include <linux/fib_rules.h>

static int set_network(struct rtnl_rule *rule, int (*set)(struct rtnl_rule *, struct nl_addr *),
		       const struct fcvm_address *network)
{
	if (network->prefix_length == 0)
		return 0;
	NETLINK_AUTO_ADDRESS struct nl_addr *address = nl_addr_build(
		network->family, &network->v6,
		network->family == AF_INET ? sizeof(network->v4) : sizeof(network->v6));

	if (!address)
		return -NLE_NOMEM;
	nl_addr_set_prefixlen(address, network->prefix_length);
	return set(rule, address);
}

static int send_rule(struct nl_sock *socket,
		     int (*request)(struct nl_sock *, struct rtnl_rule *, int),
		     const struct rule *rule)
{
	NETLINK_AUTO_OBJECT struct rtnl_rule *made = rtnl_rule_alloc();

	if (!made)
		return -NLE_NOMEM;
	rtnl_rule_set_family(made, rule->to.family);
	rtnl_rule_set_prio(made, rule->priority);
	rtnl_rule_set_table(made, rule->table);
	rtnl_rule_set_action(made, rule->table ? FR_ACT_TO_TBL : FR_ACT_PROHIBIT);
	if (rule->mark)
		rtnl_rule_set_mark(made, rule->mark);
	if (rule->protocol)
		rtnl_rule_set_ipproto(made, rule->protocol);
	if (rule->ports.first > 0)
		rtnl_rule_set_dport_range(made, rule->ports.first,
					  MIN(rule->ports.last, FCVM_LAST_GUARDED_PORT));
	int r = set_network(made, rtnl_rule_set_src, &rule->from)
			?: set_network(made, rtnl_rule_set_dst, &rule->to);

	if (r == 0 && rule->device)
		r = rtnl_rule_set_iif(made, rule->device);
	return r < 0 ? r : request(socket, made, 0);
}

int rule_add(struct nl_sock *socket, const struct rule *rule)
{
	return send_rule(socket, rtnl_rule_add, rule);
}

int rule_remove(struct nl_sock *socket, const struct rule *rule)
{
	return send_rule(socket, rtnl_rule_delete, rule);
}
