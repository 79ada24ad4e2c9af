/* What the workload of a snapshot is and holds, while it is frozen for a pod to adopt. */
#pragma once

#include "workload.h"

/* Appends the answer to a FCVM_POD_DESCRIBE. */
int inspection_describe(const struct workload *workload, struct fcvm_buffer *answer,
			struct fcvm_error *err);

/* Appends the ids of its processes. */
int inspection_list_processes(const struct workload *workload, struct fcvm_list *ids,
			      struct fcvm_error *err);

/* Fails if a mount of this START would hide a file that one of them is using. */
int inspection_check_mounts(const struct workload *workload, struct fcvm_bytes fields,
			    struct fcvm_error *err);
