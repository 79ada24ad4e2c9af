/*
 * A control group for one VMM, on cgroup v2. A link in the VM's directory leads to it, so that
 * whoever clears up after a killed runner finds it.
 */
#pragma once

#include "core/error.h"

#define FCVM_CGROUP_LINK "cgroup"

struct fcvm_cgroup_limits {
	uint64_t memory_bytes;
	unsigned cpus, tasks;
};

/* Leaves `*ret_fd` closed if there is none to be had. */
int fcvm_cgroup_make(int dirfd, const struct fcvm_cgroup_limits *limits, int *ret_fd,
		     struct fcvm_error *err);

/* For when the VMM has ended, or has been killed and is about to. */
void fcvm_cgroup_remove(int dirfd);
