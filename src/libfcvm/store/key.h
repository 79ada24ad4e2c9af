/* Keys of the cache: digests of all that shapes an entry, and of nothing else. */
#pragma once

#include "core/process.h"
#include "store/cache.h"
#include "vmm/machine.h"

struct fcvm_shape {
	const struct fcvm_machine *machine;
	const struct fcvm_guest *guest;
	const char *vmm_program, *agent_path, *image_id;
	int64_t disk_bytes;
	int64_t image_bytes; /* for a machine that defers its disks, and else 0 */
	int base_fd;	     /* may be negative */
};

/* For a VM whose container has yet to start. */
int fcvm_key_prestart(const struct fcvm_shape *shape, struct fcvm_cache_key *ret_key,
		      struct fcvm_error *err);

/* For that VM running `workload`. `settings` is whatever else the workload may have taken in. */
int fcvm_key_startup(const struct fcvm_cache_key *prestart, const struct fcvm_process *workload,
		     struct fcvm_bytes settings, struct fcvm_cache_key *ret_key,
		     struct fcvm_error *err);
