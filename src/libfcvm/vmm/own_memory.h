/* A guest's memory as a memory file that its VMM shares with us. */
#pragma once

#include "store/snapshot.h"
#include "vmm/machine.h"

/* Checks that the host has the huge pages that a machine needs, if it needs any. */
int fcvm_huge_pages_check(const struct fcvm_machine *machine, struct fcvm_error *err);

/* Returns the file. It starts as a copy of `snapshot`'s memory, unless that is NULL. */
int fcvm_own_memory_create(const struct fcvm_machine *machine, const struct fcvm_snapshot *snapshot,
			   struct fcvm_error *err);
