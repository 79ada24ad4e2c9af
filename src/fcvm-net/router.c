#include "router.h"

#include "core/addresses.h"
#include "namespace.h"
#include "slirp.h"

#define SMALLEST_IPV6_MTU 1280

int router_open(struct router *router, unsigned mtu, struct fcvm_error *err)
{
	router->mtu = mtu;
	router->has_ipv6 = mtu >= SMALLEST_IPV6_MTU && access("/proc/sys/net/ipv6", F_OK) == 0;
	return netlink_open(&router->socket, err);
}

int router_prepare(const struct router *router, struct fcvm_error *err)
{
	static const char *const ipv4[][2] = {
		{ "ipv4/ip_forward", "1" },
		/* The guest and slirp4netns each take the other for a neighbour. */
		{ "ipv4/conf/all/proxy_arp", "1" },
		{ "ipv4/neigh/" TAP_DEVICE "/proxy_delay", "0" },
		/* All connections to a published port share one pair of addresses. */
		{ "ipv4/tcp_tw_reuse", "1" },
		/*
		 * Replies from an opened port come from an address that the blocklist has made the
		 * router's own. The namespace starts with the host's values of the rest.
		 */
		{ "ipv4/conf/all/accept_local", "1" },
		{ "ipv4/conf/all/rp_filter", "0" },
		{ "ipv4/conf/default/rp_filter", "0" },
		{ "ipv4/conf/all/arp_ignore", "0" },
		{ "ipv4/conf/default/arp_ignore", "0" },
		/* With a forged source, the guest could have answers sent where it may not send. */
		{ "ipv4/conf/" TAP_DEVICE "/rp_filter", "1" },
		/* A refusal that is held back leaves the guest waiting. */
		{ "ipv4/icmp_ratemask", "0" },
	};
	static const char *const ipv6[][2] = {
		{ "ipv6/conf/all/forwarding", "1" },
		/* No link-local addresses, which would bring timers and packets. */
		{ "ipv6/conf/all/addr_gen_mode", "1" },
		{ "ipv6/icmp/ratemask", "\n" },
	};
	struct device loopback = device_raise(router->socket, LOOPBACK_DEVICE, 0, NULL, err);
	int r = loopback.result ?: namespace_set_all(ipv4, FCVM_COUNT(ipv4), err);

	return r < 0 || !router->has_ipv6 ? r : namespace_set_all(ipv6, FCVM_COUNT(ipv6), err);
}

int router_connect_slirp(struct router *router, bool takes_all, struct fcvm_error *err)
{
	struct device slirp = device_raise(router->socket, SLIRP_DEVICE, router->mtu, NULL, err);

	device_add_address(&slirp, FCVM_ROUTER_IPV4 "/32");
	device_add_neighbour(&slirp, SLIRP_GATEWAY, SLIRP_MAC);
	device_add_route(&slirp, takes_all ? "0.0.0.0/0" : FCVM_HOST_IPV4_ALIASES, SLIRP_GATEWAY);
	if (router->has_ipv6) {
		device_add_neighbour(&slirp, SLIRP_LINK_LOCAL, SLIRP_MAC);
		device_add_route(&slirp, "::/0", SLIRP_LINK_LOCAL);
	}
	int r = slirp.result ?: namespace_set("ipv4/neigh/" SLIRP_DEVICE "/proxy_delay", "0", err);

	router->slirp_device = slirp.index;
	return r < 0 || !router->has_ipv6 ? r : slirp_introduce(slirp.index, FCVM_GUEST_IPV6, err);
}

int router_introduce_self(const struct router *router, struct fcvm_error *err)
{
	return router->has_ipv6 ? slirp_introduce(router->slirp_device, FCVM_ROUTER_IPV6, err) : 0;
}

int router_connect_guest(const struct router *router, struct fcvm_error *err)
{
	struct device tap =
		device_raise(router->socket, TAP_DEVICE, router->mtu, FCVM_ROUTER_MAC, err);

	device_add_neighbour(&tap, FCVM_GUEST_IPV4, FCVM_GUEST_MAC);
	device_add_route(&tap, FCVM_GUEST_IPV4, NULL);
	if (router->has_ipv6) {
		device_add_address(&tap, FCVM_ROUTER_IPV6 "/64");
		device_add_neighbour(&tap, FCVM_GUEST_IPV6, FCVM_GUEST_MAC);
	}
	return tap.result;
}
