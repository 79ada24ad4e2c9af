/* Taking a pod's VM from a pool, which `fcvm-oci pool` keeps for one size. */
#pragma once

#include "ops/runner.h"
#include "size.h"

struct pool_name {
	char text[64];
};

struct pool_name pool_name_of(struct size size);

/*
 * Gives a member `option`, and brings it to where a VM that this process started would be: its
 * device into this network namespace, and its processes into `cgroups`. If false, nothing is left
 * of the attempt.
 */
bool pool_claim(const struct fcvm_store *store, struct size size, const char *option,
		const struct fcvm_list *cgroups, struct fcvm_runner *runner);
