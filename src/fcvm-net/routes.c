#include "routes.h"

#include <netlink/route/route.h>
#include <netlink/route/rtnl.h>
#include <string.h>

struct reading {
	route_visitor *visit;
	void *object;
	bool is_done;
};

static void visit_parsed(struct nl_object *parsed, void *context)
{
	const struct reading *reading = context;
	struct rtnl_route *found = (struct rtnl_route *)parsed;
	const struct nl_addr *destination = rtnl_route_get_dst(found);
	struct route route = {
		.destination = { .family = rtnl_route_get_family(found), .v6 = IN6ADDR_ANY_INIT },
		.is_local = rtnl_route_get_type(found) == RTN_LOCAL ||
			    rtnl_route_get_type(found) == RTN_BROADCAST ||
			    rtnl_route_get_type(found) == RTN_ANYCAST,
	};

	if (route.destination.family != AF_INET && route.destination.family != AF_INET6)
		return;
	route.destination.prefix_length = (uint8_t)nl_addr_get_prefixlen(destination);
	memcpy(&route.destination.v6, nl_addr_get_binary_addr(destination),
	       MIN(nl_addr_get_len(destination), sizeof(route.destination.v6)));
	if (rtnl_route_get_nnexthops(found) > 0)
		route.device = rtnl_route_nh_get_ifindex(rtnl_route_nexthop_n(found, 0));
	rtnl_route_get_metric(found, RTAX_MTU, &route.mtu);
	reading->visit(&route, reading->object);
}

static int on_message(struct nl_msg *message, void *context)
{
	if (nlmsg_hdr(message)->nlmsg_type == RTM_NEWROUTE)
		nl_msg_parse(message, visit_parsed, context);
	return NL_OK;
}

static int on_end(struct nl_msg *message, void *context)
{
	struct reading *reading = context;

	(void)message;
	reading->is_done = true;
	return NL_STOP;
}

/* Reads once, or until the end of a list that was asked for. */
static int receive(struct nl_sock *socket, struct reading *reading)
{
	struct nl_cb *own = nl_socket_get_cb(socket), *callbacks = nl_cb_clone(own);
	int r = -NLE_NOMEM;

	nl_cb_put(own);
	if (!callbacks)
		return r;
	nl_cb_set(callbacks, NL_CB_VALID, NL_CB_CUSTOM, on_message, reading);
	nl_cb_set(callbacks, NL_CB_FINISH, NL_CB_CUSTOM, on_end, reading);
	do
		r = nl_recvmsgs(socket, callbacks);
	while (!reading->is_done && (r == 0 || (r == -NLE_NOMEM && errno == ENOBUFS)));
	nl_cb_put(callbacks);
	return r;
}

int routes_read(struct nl_sock *socket, route_visitor *visit, void *object, struct fcvm_error *err)
{
	struct reading reading;
	int r;

	/* The kernel says so when the routes changed while it was listing them. */
	do {
		reading = (struct reading){ visit, object, false };
		r = nl_rtgen_request(socket, RTM_GETROUTE, AF_UNSPEC, NLM_F_DUMP);
		r = r < 0 ? r : receive(socket, &reading);
	} while (r == -NLE_DUMP_INTR);
	return netlink_check(r, "read", "the host's routes", err);
}

int routes_subscribe(struct nl_sock *socket, struct fcvm_error *err)
{
	nl_socket_disable_seq_check(socket);
	return netlink_check(
		nl_socket_add_memberships(socket, RTNLGRP_IPV4_ROUTE, RTNLGRP_IPV6_ROUTE, 0),
		"watch", "the host's routes", err);
}

int routes_read_news(struct nl_sock *socket, route_visitor *visit, void *object,
		     struct fcvm_error *err)
{
	struct reading reading = { visit, object, true };

	return receive(socket, &reading) < 0 ? routes_read(socket, visit, object, err) : 0;
}
