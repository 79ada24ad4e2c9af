#include "bridge.h"

#include <fcntl.h>
#include <stdio.h>

#include "core/io.h"
#include "namespace.h"

#define HOST_MAC "02:fc:00:00:00:03"
#define PEER_MAC "02:fc:00:00:00:04"
#define USUAL_MTU 1500
#define LARGEST_MTU 9216

/* A VPN's default route often comes as two halves. */
static void note_uplink(const struct route *route, void *uplinks)
{
	if (route->destination.family == AF_INET && route->destination.prefix_length <= 1 &&
	    !route->is_local)
		fcvm_buffer_append(uplinks, route, sizeof(*route));
}

static int measure_uplinks(struct bridge *bridge, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer found = { 0 };
	unsigned smallest = 0;

	int r = routes_read(bridge->host, note_uplink, &found, err);
	const struct route *uplinks = (const void *)found.data;

	for (size_t i = 0; i < found.length / sizeof(*uplinks); i++) {
		unsigned mtu = uplinks[i].mtu ?: device_mtu(bridge->host, uplinks[i].device);

		if (mtu > 0 && (smallest == 0 || mtu < smallest))
			smallest = mtu;
	}
	bridge->mtu = smallest > 0 ? MIN(smallest, LARGEST_MTU) : USUAL_MTU;
	return r;
}

/* Writing the setting resets each device's own, so it is left alone if it is on. */
static int enable_forwarding(struct fcvm_error *err)
{
	return kernel_setting_is("/proc/sys/net/ipv4/ip_forward", '1')
		       ? 0
		       : namespace_set("ipv4/ip_forward", "1", err);
}

int bridge_open(struct bridge *bridge, struct lease *lease, struct fcvm_error *err)
{
	if (geteuid() != 0)
		return fcvm_fail(err, -EPERM,
				 "a bridged network needs root; use sudo, or --network rootless");
	int r = netlink_open(&bridge->host, err) ?: lease_subnet(lease, bridge->host, err);
	if (r == 0)
		r = measure_uplinks(bridge, err) ?: nft_open(&bridge->nft, err);
	/* A killed holder of the same subnet may have its table a moment longer than its device. */
	snprintf(bridge->table, sizeof(bridge->table), "%s-%d", lease->device, getpid());
	return r < 0 ? r : enable_forwarding(err);
}

static struct device raise_end(struct nl_sock *socket, const char *name, unsigned mtu,
			       const struct fcvm_address *address, const char *mac,
			       struct fcvm_error *err)
{
	struct device end = device_raise(socket, name, mtu, mac, err);
	struct fcvm_address in_subnet = *address;

	in_subnet.prefix_length = 30;
	device_add_address(&end, fcvm_address_format(&in_subnet).text);
	return end;
}

static int make_pair(const struct bridge *bridge, const struct lease *lease,
		     const struct router *router, struct fcvm_error *err)
{
	int r = device_add_veth(bridge->host, lease->device, VETH_DEVICE, err);
	if (r < 0)
		return r;
	struct device inner =
		raise_end(router->socket, VETH_DEVICE, bridge->mtu, &lease->peer, PEER_MAC, err);

	device_add_neighbour(&inner, fcvm_address_format(&lease->address).text, HOST_MAC);
	device_add_route(&inner, "0.0.0.0/0", fcvm_address_format(&lease->address).text);
	if (inner.result < 0)
		return inner.result;
	struct device outer =
		raise_end(bridge->host, lease->device, bridge->mtu, &lease->address, HOST_MAC, err);

	device_add_neighbour(&outer, fcvm_address_format(&lease->peer).text, PEER_MAC);
	return outer.result;
}

/*
 * Loopback cannot be routed out. UDP is relayed too, since the kernel would go on sending a steady
 * client to a VM that has gone.
 */
bool bridge_translates(const struct port *port)
{
	return port->type == SOCK_STREAM && port->address.family == AF_INET &&
	       !fcvm_address_is_loopback(&port->address);
}

/* One rule for the ports on all addresses, or one for the others. */
static void write_translations(const struct ports *ports, bool of_wildcards, const char *peer,
			       struct fcvm_buffer *rules)
{
	const char *opening = of_wildcards ? "fib daddr type local dnat ip to tcp dport map {"
					   : "dnat ip to ip daddr . tcp dport map {";
	size_t length_before = rules->length;

	for (size_t i = 0; i < ports->count; i++) {
		const struct port *port = &ports->items[i];

		if (!bridge_translates(port) ||
		    fcvm_address_is_wildcard(&port->address) != of_wildcards)
			continue;
		fcvm_buffer_append_text(rules, rules->length == length_before ? opening : ",");
		if (!of_wildcards)
			fcvm_buffer_printf(rules, " %s .",
					   fcvm_address_format(&port->address).text);
		fcvm_buffer_printf(rules, " %u : %s . %u", port->host, peer, port->guest);
	}
	if (rules->length > length_before)
		fcvm_buffer_append_text(rules, " }\n");
}

/* Only NAT chains, which see one packet of each connection, so many VMs cost the host little. */
static int make_table(const struct bridge *bridge, const struct lease *lease,
		      const struct ports *ports, struct fcvm_error *err)
{
	const struct fcvm_address_text own = fcvm_address_format(&lease->address),
				       peer = fcvm_address_format(&lease->peer);
	struct fcvm_buffer rules = { 0 };

	fcvm_buffer_printf(&rules, "table ip %s {\nflags owner\nchain published {\n",
			   bridge->table);
	write_translations(ports, false, peer.text, &rules);
	write_translations(ports, true, peer.text, &rules);
	/* Other machines may have a route to the subnet. The VM itself gets the relay. */
	fcvm_buffer_printf(&rules,
			   "}\nchain arriving { type nat hook prerouting priority -100\n"
			   "ip daddr %s drop\n"
			   "ip daddr %s iifname != \"" VETH_PREFIX "*\" drop\n"
			   "iifname != \"%s\" jump published\n}\n",
			   peer.text, own.text, lease->device);
	fcvm_buffer_append_text(&rules, "chain local { type nat hook output priority -100\n"
					"ip daddr != 127.0.0.0/8 jump published\n}\n");
	/* Some routes are narrower than the uplink. */
	fcvm_buffer_printf(&rules,
			   "chain leaving { type nat hook postrouting priority 100\n"
			   "ip saddr %s tcp flags syn tcp option maxseg size set rt mtu\n"
			   "ip saddr %s masquerade\n}\n}\n",
			   peer.text, peer.text);
	return nft_apply(bridge->nft, &rules, err);
}

int bridge_connect(struct bridge *bridge, const struct lease *lease, const struct router *router,
		   const struct ports *ports, struct fcvm_error *err)
{
	return make_table(bridge, lease, ports, err) ?: make_pair(bridge, lease, router, err);
}

void bridge_withdraw_ports(const struct bridge *bridge)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer command = { 0 };
	struct fcvm_error ignored;

	fcvm_buffer_printf(&command, "flush chain ip %s published", bridge->table);
	if (bridge->nft)
		nft_apply(bridge->nft, &command, &ignored);
}

void bridge_close(struct bridge *bridge)
{
	nft_close(FCVM_TAKE(bridge->nft));
}
