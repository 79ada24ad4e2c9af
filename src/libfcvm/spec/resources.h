/* Docker's limits on processors, memory and tasks: a machine that has enough, and a cgroup in it.
 */
#pragma once

#include "spec/spec.h"

/* The fewest virtual CPUs with which the container can use what it is allowed. */
int fcvm_resources_count_cpus(const struct fcvm_resource_spec *spec, unsigned *ret_count,
			      struct fcvm_error *err);

/* Adds FILE=VALUE for each setting of the container's cgroup, in a machine of that size. */
int fcvm_resources_apply(const struct fcvm_resource_spec *spec, unsigned vcpus, unsigned memory_mib,
			 struct fcvm_list *settings, struct fcvm_error *err);

/* From cgroup v1's cpu.shares to v2's cpu.weight, as runc converts it. */
int64_t fcvm_weight_of_shares(int64_t shares);
