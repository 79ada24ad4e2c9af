/* Standing in for a process in a VM. The runner moves its streams; this passes on keys and signals.
 */
#pragma once

#include "store/vmdir.h"

struct attachment_order {
	/* With no arguments, it stands for the workload, and only its flags count. */
	const struct fcvm_process *process;
	const char *detach_keys;
	bool keeps_signals; /* they end this program, and not the process */
};

/* Returns the process's exit status, or 0 if the user has detached. */
int attachment_run(const struct fcvm_vmdir *vm, const struct attachment_order *order,
		   struct fcvm_error *err);

/* The same for the workload, with its input if it has one and that is wanted. */
int attachment_run_workload(const struct fcvm_vmdir *vm, bool wants_input,
			    struct attachment_order order, struct fcvm_error *err);
