/*
 * A VM's own address on the host. It is held by a socket with an abstract name, which every user
 * and store of the host's network sees, and which the kernel frees however its holder ends.
 */
#pragma once

#include <net/if.h>

#include "routes.h"

#define VETH_PREFIX "fcvm-"

struct lease {
	int fd;
	struct fcvm_address address;
	struct fcvm_address
		earlier; /* if set, the VM had this one before, and so it is tried first */

	/* For a subnet: the address at the VM's end of the veth pair, and the host's device. */
	struct fcvm_address peer;
	char device[IF_NAMESIZE];
};

int lease_loopback_address(struct lease *lease, struct fcvm_error *err);

/* Four addresses that the host has no route to. */
int lease_subnet(struct lease *lease, struct nl_sock *host, struct fcvm_error *err);
