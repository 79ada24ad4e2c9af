/* Where a restored VM gets its memory: a file to map, or a server. */
#pragma once

#include "control/memory_client.h"
#include "plan/plan.h"

/*
 * Opens `*ret_file`, or connects `client`, or neither if the VMM takes a copy of its own. `dirfd`
 * is the VM's directory.
 */
int memory_source_open(const struct plan *plan, int dirfd, struct fcvm_memory_client *client,
		       int *ret_file, struct fcvm_error *err);
