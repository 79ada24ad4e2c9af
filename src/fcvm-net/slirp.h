/* slirp4netns, which turns the packets that reach its device into sockets of the host. */
#pragma once

#include "child/child.h"

#define SLIRP_DEVICE "slirp0"
#define SLIRP_MAC "52:55:0a:00:02:02"
#define SLIRP_LINK_LOCAL "fe80::2"
#define SLIRP_IPV4_NETWORK "10.0.2.0/24"

/* It only leads routes to SLIRP_MAC, and is in no packet. This is RFC 7600's dummy address. */
#define SLIRP_GATEWAY "192.0.0.8"

struct slirp {
	struct fcvm_child process;
	int ready;
};

/* Call in the host's namespace. It serves the one that this process is in at slirp_release(). */
int slirp_prepare(struct slirp *slirp, unsigned mtu, bool refuses_loopback, struct fcvm_error *err);
void slirp_release(struct slirp *slirp);

/* Returns once its device exists. */
int slirp_await(struct slirp *slirp, struct fcvm_error *err);

/* It wakes each second, even with nothing to do, unless it is stopped. */
void slirp_set_resting(const struct slirp *slirp, bool rests);

/* For when it has ended: says why, and fails. */
int slirp_lost(struct slirp *slirp, struct fcvm_error *err);

/* Tells it where an IPv6 address is. Its `device` must be up, with a route to it. */
int slirp_introduce(int device, const char *address, struct fcvm_error *err);
