/* The VM's namespace as a router, between the guest's TAP device and the ways out. */
#pragma once

#include "device.h"

struct router {
	struct nl_sock *socket;
	unsigned mtu;
	bool has_ipv6;
	int slirp_device;
};

/* Call in the VM's namespace. */
int router_open(struct router *router, unsigned mtu, struct fcvm_error *err);

/* Turns forwarding on. This is apart so that the VMM need not wait for it. */
int router_prepare(const struct router *router, struct fcvm_error *err);

/* slirp4netns gets IPv6 and the host's stand-ins, and the rest too if it `takes_all`. */
int router_connect_slirp(struct router *router, bool takes_all, struct fcvm_error *err);

/* After that, lets the router's own sockets reach the outside over IPv6 too. */
int router_introduce_self(const struct router *router, struct fcvm_error *err);

/*
 * Call once the VMM has the TAP device open. One that is brought up earlier drops packets until a
 * worker of the kernel gets round to noticing its carrier.
 */
int router_connect_guest(const struct router *router, struct fcvm_error *err);
