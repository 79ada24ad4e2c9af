#include "survey.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>

#include <netlink/route/addr.h>
#include <netlink/route/route.h>

#include "core/io.h"
#include "core/pod.h"
#include "core/protocol.h"

#define LOOPBACK_INDEX 1
#define MAX_MTU 65520

struct surveyor {
	struct nl_sock *socket;
	int tap_index;
	struct survey *survey;
	struct fcvm_buffer *fields;
	bool takes_gateways; /* the routes that have one, or else the others */
};

static void free_cache(struct nl_cache **cache)
{
	nl_cache_free(*cache);
}

static void copy_address(const struct nl_addr *address, uint8_t bytes[16])
{
	if (address)
		memcpy(bytes, nl_addr_get_binary_addr(address), MIN(nl_addr_get_len(address), 16));
}

/* An address of a link is the namespace's own, with which it finds its neighbours. */
static void take_address(struct nl_object *object, void *context)
{
	const struct surveyor *surveyor = context;
	struct rtnl_addr *assignment = (struct rtnl_addr *)object;
	struct fcvm_route address = { (uint8_t)rtnl_addr_get_family(assignment),
				      (uint8_t)rtnl_addr_get_prefixlen(assignment) };
	int index = rtnl_addr_get_ifindex(assignment);
	struct survey *survey = surveyor->survey;

	if (index == LOOPBACK_INDEX || index == surveyor->tap_index ||
	    (address.family == AF_INET6 && rtnl_addr_get_scope(assignment) == RT_SCOPE_LINK))
		return;
	unsigned mtu = MIN(device_mtu(surveyor->socket, index), MAX_MTU);

	survey->mtu = survey->mtu ? MIN(survey->mtu, mtu) : mtu;
	survey->has_ipv6 |= address.family == AF_INET6;
	copy_address(rtnl_addr_get_local(assignment), address.address);
	fcvm_put_bytes(surveyor->fields, FCVM_FIELD_ADDRESS, &address, sizeof(address));
}

/* The guest's kernel makes those to the networks of its addresses, as this one has. */
static void take_route(struct nl_object *object, void *context)
{
	const struct surveyor *surveyor = context;
	struct rtnl_route *found = (struct rtnl_route *)object;
	struct rtnl_nexthop *hop =
		rtnl_route_get_nnexthops(found) > 0 ? rtnl_route_nexthop_n(found, 0) : NULL;
	struct fcvm_route route = {
		rtnl_route_get_family(found),
		(uint8_t)nl_addr_get_prefixlen(rtnl_route_get_dst(found)),
		.table = RT_TABLE_MAIN,
		.has_gateway = hop && rtnl_route_nh_get_gateway(hop),
		.metric = rtnl_route_get_priority(found),
	};

	if (!hop || route.has_gateway != surveyor->takes_gateways ||
	    rtnl_route_get_table(found) != RT_TABLE_MAIN ||
	    rtnl_route_get_type(found) != RTN_UNICAST ||
	    rtnl_route_get_protocol(found) == RTPROT_KERNEL ||
	    rtnl_route_nh_get_ifindex(hop) == surveyor->tap_index ||
	    (route.family != AF_INET && !(route.family == AF_INET6 && surveyor->survey->has_ipv6)))
		return;
	copy_address(rtnl_route_get_dst(found), route.address);
	copy_address(rtnl_route_nh_get_gateway(hop), route.gateway);
	copy_address(rtnl_route_get_pref_src(found), route.source);
	fcvm_put_bytes(surveyor->fields, FCVM_FIELD_ROUTE, &route, sizeof(route));
}

int survey_make(struct nl_sock *socket, const char *tap, struct survey *survey,
		struct fcvm_buffer *fields, struct fcvm_error *err)
{
	struct surveyor surveyor = { socket, (int)if_nametoindex(tap), survey, fields };
	FCVM_CLEANUP(free_cache) struct nl_cache *addresses = NULL, *routes = NULL;

	int r = rtnl_addr_alloc_cache(socket, &addresses)
			?: rtnl_route_alloc_cache(socket, AF_UNSPEC, 0, &routes);
	if (r < 0)
		return netlink_check(r, "read", "the container's network", err);
	nl_cache_foreach(addresses, take_address, &surveyor);
	/* A gateway must have a route before others can lead through it. */
	nl_cache_foreach(routes, take_route, &surveyor);
	surveyor.takes_gateways = true;
	nl_cache_foreach(routes, take_route, &surveyor);

	if (survey->mtu > 0)
		fcvm_put_number(fields, FCVM_FIELD_MTU, survey->mtu);
	return 0;
}

void survey_add_route(const char *address, uint8_t table, const char *source,
		      struct fcvm_buffer *fields)
{
	struct fcvm_route route = { AF_INET, 32, .table = table };

	inet_pton(AF_INET, address, route.address);
	inet_pton(AF_INET, source, route.source);
	fcvm_put_bytes(fields, FCVM_FIELD_ROUTE, &route, sizeof(route));
}

/* The kernel lists each socket as "NUMBER: ADDRESS:PORT PEER:PORT", and a server has no peer. */
unsigned survey_find_port(const char *protocol, const char *address)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer table = { 0 };
	char path[32], wanted[16], *end;

	snprintf(path, sizeof(path), "/proc/self/net/%s", protocol);
	snprintf(wanted, sizeof(wanted), ": %08X:", inet_addr(address));
	fcvm_read_file(AT_FDCWD, path, FCVM_MIB, &table);
	for (char *at = fcvm_buffer_text(&table); at && (at = strstr(at, wanted)); at = end) {
		unsigned long port = strtoul(at + strlen(wanted), &end, 16);

		if (strncmp(end, " 00000000:0000", strlen(" 00000000:0000")) == 0)
			return (unsigned)port;
	}
	return 0;
}
