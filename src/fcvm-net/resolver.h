/*
 * The name server of a member, or of a VM with a list or secrets. All that the guest sends to port
 * 53 outside its network arrives here. What is about neither a member nor a listed name goes on to
 * the server that it was meant for, within the VM's limits. So the guest's resolv.conf names the
 * same servers in any network, as a clone's workload expects.
 *
 * It reads a guest's bytes, so it is a process of its own, with none of the keeper's rights.
 */
#pragma once

#include "dns.h"
#include "router.h"

struct resolver {
	pid_t pid;
	int fd; /* each of the two ends when the other's end of this closes */
};

/* Call in the VM's namespace. It keeps `capabilities`, for the store's sake. */
int resolver_start(struct resolver *resolver, struct dns_sources sources,
		   const struct router *router, uint64_t capabilities, struct fcvm_error *err);

/* For when `fd` is readable: says why it has ended, and fails. */
int resolver_lost(const struct resolver *resolver, struct fcvm_error *err);

void resolver_stop(struct resolver *resolver);
