#include "device.h"

#include <netlink/route/addr.h>
#include <netlink/route/link/veth.h>
#include <netlink/route/neighbour.h>
#include <netlink/route/route.h>

#include <linux/if.h>

int netlink_check(int result, const char *what, const char *object, struct fcvm_error *err)
{
	return result < 0 ? fcvm_fail(err, -EIO, "%s %s: %s", what, object, nl_geterror(result))
			  : 0;
}

int netlink_open(struct nl_sock **ret_socket, struct fcvm_error *err)
{
	*ret_socket = nl_socket_alloc();
	return netlink_check(*ret_socket ? nl_connect(*ret_socket, NETLINK_ROUTE) : -NLE_NOMEM,
			     "open", "a netlink socket", err);
}

static struct nl_addr *parse(const char *text, int family)
{
	struct nl_addr *address = NULL;

	return text && nl_addr_parse(text, family, &address) == 0 ? address : NULL;
}

static void note(struct device *device, int result, const char *what)
{
	device->result = netlink_check(result, what, device->name, device->err);
}

struct device device_loopback(struct nl_sock *socket, struct fcvm_error *err)
{
	return (struct device){ socket, LOOPBACK_DEVICE, err, .index = 1 };
}

struct device device_raise(struct nl_sock *socket, const char *name, unsigned mtu, const char *mac,
			   struct fcvm_error *err)
{
	NETLINK_AUTO_OBJECT struct rtnl_link *link = NULL;
	NETLINK_AUTO_OBJECT struct rtnl_link *changes = rtnl_link_alloc();
	NETLINK_AUTO_ADDRESS struct nl_addr *hardware = parse(mac, AF_LLC);
	struct device device = { socket, name, err };

	note(&device, changes ? rtnl_link_get_kernel(socket, 0, name, &link) : -NLE_NOMEM, "find");
	if (device.result < 0)
		return device;
	device.index = rtnl_link_get_ifindex(link);
	if (hardware)
		rtnl_link_set_addr(changes, hardware);
	if (mtu > 0)
		rtnl_link_set_mtu(changes, mtu);
	rtnl_link_set_flags(changes, IFF_UP);
	note(&device, rtnl_link_change(socket, link, changes, 0), "bring up");
	return device;
}

void device_stop_asking(struct device *device)
{
	NETLINK_AUTO_OBJECT struct rtnl_link *link = rtnl_link_alloc();

	if (device->result < 0)
		return;
	if (link) {
		rtnl_link_set_ifindex(link, device->index);
		rtnl_link_set_flags(link, IFF_NOARP);
	}
	note(device, link ? rtnl_link_change(device->socket, link, link, 0) : -NLE_NOMEM,
	     "turn ARP off on");
}

void device_add_address(struct device *device, const char *address)
{
	NETLINK_AUTO_OBJECT struct rtnl_addr *assignment = rtnl_addr_alloc();
	NETLINK_AUTO_ADDRESS struct nl_addr *local = parse(address, AF_UNSPEC);
	int r = -NLE_NOMEM;

	if (device->result < 0)
		return;
	if (assignment && local) {
		rtnl_addr_set_ifindex(assignment, device->index);
		rtnl_addr_set_flags(assignment, IFA_F_NODAD);
		r = rtnl_addr_set_local(assignment, local)
			    ?: rtnl_addr_add(device->socket, assignment, 0);
	}
	note(device, r, "give an address to");
}

void device_add_neighbour(struct device *device, const char *address, const char *mac)
{
	NETLINK_AUTO_OBJECT struct rtnl_neigh *neighbour = rtnl_neigh_alloc();
	NETLINK_AUTO_ADDRESS struct nl_addr *remote = parse(address, AF_UNSPEC);
	NETLINK_AUTO_ADDRESS struct nl_addr *hardware = parse(mac, AF_LLC);
	int r = -NLE_NOMEM;

	if (device->result < 0)
		return;
	if (neighbour && remote && hardware) {
		rtnl_neigh_set_ifindex(neighbour, device->index);
		rtnl_neigh_set_lladdr(neighbour, hardware);
		rtnl_neigh_set_state(neighbour, NUD_PERMANENT);
		r = rtnl_neigh_set_dst(neighbour, remote)
			    ?: rtnl_neigh_add(device->socket, neighbour,
					      NLM_F_CREATE | NLM_F_REPLACE);
	}
	note(device, r, "add a neighbour on");
}

static void add_route(struct device *device, uint32_t table, uint8_t type, const char *destination,
		      const char *gateway, int flags)
{
	NETLINK_AUTO_OBJECT struct rtnl_route *route = rtnl_route_alloc();
	NETLINK_AUTO_ADDRESS struct nl_addr *to = parse(destination, AF_UNSPEC);
	NETLINK_AUTO_ADDRESS struct nl_addr *via = parse(gateway, AF_UNSPEC);
	int r = -NLE_NOMEM;

	if (device->result < 0)
		return;
	struct rtnl_nexthop *hop = route && to && !via == !gateway ? rtnl_route_nh_alloc() : NULL;

	if (hop) {
		if (type != RTN_UNREACHABLE)
			rtnl_route_nh_set_ifindex(hop, device->index);
		if (via)
			rtnl_route_nh_set_gateway(hop, via);
		if (via && nl_addr_get_family(via) == AF_INET)
			rtnl_route_set_flags(route, RTNH_F_ONLINK);
		rtnl_route_add_nexthop(route, hop);
		rtnl_route_set_type(route, type);
		rtnl_route_set_table(route, table);
		r = rtnl_route_set_dst(route, to) ?: rtnl_route_add(device->socket, route, flags);
	}
	note(device, r, "add a route through");
}

void device_add_route(struct device *device, const char *destination, const char *gateway)
{
	add_route(device, RT_TABLE_MAIN, RTN_UNICAST, destination, gateway, 0);
}

void device_add_route_to_table(struct device *device, const char *destination, uint32_t table)
{
	add_route(device, table, RTN_UNICAST, destination, NULL, NLM_F_REPLACE);
}

void device_replace_route(struct device *device, const char *destination)
{
	device_add_route_to_table(device, destination, RT_TABLE_MAIN);
}

void device_add_dead_end(struct device *device, const char *network)
{
	add_route(device, RT_TABLE_MAIN, RTN_UNREACHABLE, network, NULL, 0);
}

void device_add_local_route(struct device *device, const char *network, uint32_t table)
{
	add_route(device, table, RTN_LOCAL, network, NULL, 0);
}

int device_add_veth(struct nl_sock *socket, const char *name, const char *peer,
		    struct fcvm_error *err)
{
	return netlink_check(rtnl_link_veth_add(socket, name, peer, getpid()),
			     "make the veth device", name, err);
}

int device_move(struct nl_sock *socket, const char *name, int namespace_fd, const char *new_name,
		struct fcvm_error *err)
{
	NETLINK_AUTO_OBJECT struct rtnl_link *link = NULL, *changes = rtnl_link_alloc();
	int result = changes ? rtnl_link_get_kernel(socket, 0, name, &link) : -NLE_NOMEM;

	if (result == 0) {
		rtnl_link_set_ns_fd(changes, namespace_fd);
		rtnl_link_set_name(changes, new_name);
		result = rtnl_link_change(socket, link, changes, 0);
	}
	return netlink_check(result, "move the device", name, err);
}

void device_remove(struct nl_sock *socket, const char *name)
{
	NETLINK_AUTO_OBJECT struct rtnl_link *link = NULL;

	if (rtnl_link_get_kernel(socket, 0, name, &link) == 0)
		rtnl_link_delete(socket, link);
}

uint64_t device_bytes_sent(struct nl_sock *socket, const char *name)
{
	NETLINK_AUTO_OBJECT struct rtnl_link *link = NULL;

	return rtnl_link_get_kernel(socket, 0, name, &link) < 0
		       ? 0
		       : rtnl_link_get_stat(link, RTNL_LINK_TX_BYTES);
}

unsigned device_mtu(struct nl_sock *socket, int index)
{
	NETLINK_AUTO_OBJECT struct rtnl_link *link = NULL;

	return rtnl_link_get_kernel(socket, index, NULL, &link) < 0 ? 0 : rtnl_link_get_mtu(link);
}
