/* From the options that describe a process to what the agent is sent. */
#pragma once

#include "core/process.h"
#include "spec/spec.h"

/* Lays all but the command over what `process` has. */
int fcvm_process_apply(const struct fcvm_process_spec *spec, struct fcvm_process *process,
		       struct fcvm_error *err);

/* The same for all that an exec is given. */
int fcvm_process_for_exec(const struct fcvm_spec *spec, const char *const *command,
			  struct fcvm_process *process, struct fcvm_error *err);
