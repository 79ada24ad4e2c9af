/* One start of a VM that exists, as `start` and a restart policy's watcher both make it. */
#pragma once

#include "store/vmdir.h"

struct launch {
	struct fcvm_list secret_files; /* each as NAME=FILE */
	struct fcvm_list options;      /* of fcvm-run */
	int streams[3];		       /* the workload's, if the second is not negative */
};

/* Sets how often its policy has started it since its user last did. */
void launch_count_restarts(struct fcvm_vmdir *claimed, int64_t count);

/*
 * Starts it in the background, and passes the runner's messages on. If those explain a failure, it
 * returns the runner's status. The reason for any failure is kept in the VM's record.
 */
int launch_detached(struct fcvm_vmdir *claimed, const struct launch *launch,
		    struct fcvm_error *err);

/* Becomes its runner. Returns only if that fails. */
int launch_attached(const struct fcvm_vmdir *claimed, const struct launch *launch,
		    struct fcvm_error *err);
