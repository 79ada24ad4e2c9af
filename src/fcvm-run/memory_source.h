/* Where a restored VM gets its memory: a file to map, or a server. */
#pragma once

#include "control/supply.h"
#include "plan/plan.h"

/*
 * Opens `*ret_file`, or connects `supply`, or neither if the VMM takes a copy of its own. `dirfd`
 * is the VM's directory.
 */
int memory_source_open(const struct plan *plan, int dirfd, struct fcvm_supply *supply,
		       int *ret_file, struct fcvm_error *err);
