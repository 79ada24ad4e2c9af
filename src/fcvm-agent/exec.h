/* Further processes: inside the container, or beside it. */
#pragma once

#include "workload.h"

/* It may change `process`. */
int exec_start(const struct workload *workload, struct fcvm_process *process, struct spawned *ret,
	       struct fcvm_error *err);
