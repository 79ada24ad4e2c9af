/* Giving the frozen workload of a snapshot those settings of a container that it can still take. */
#pragma once

#include "workload.h"

/*
 * Starts a helper for that, since the mounts wait for the agent. `ret_outcome` is as that of a new
 * process, and `ret_receipt` has a byte if all was done. After a failure the workload is killed.
 */
int adoption_begin(const struct workload *workload, const struct fcvm_process *process,
		   struct fcvm_bytes fields, int *ret_outcome, int *ret_receipt,
		   struct fcvm_error *err);
