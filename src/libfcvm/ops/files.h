/*
 * Access to the files of a VM that is stopped. The host's kernel must never mount a guest's disk,
 * so the VM is started with no workload. It counts as stopped meanwhile, and takes tools.
 */
#pragma once

#include "ops/runner.h"
#include "spec/spec.h"

/* `claimed` is then the way to the runner, which is on a leash. */
int fcvm_files_open(struct fcvm_vmdir *claimed, enum fcvm_files which, struct fcvm_runner *runner,
		    struct fcvm_error *err);

/* Ends the VM. Fails unless all that was written has reached its disk. */
int fcvm_files_close(const struct fcvm_store *store, struct fcvm_runner *runner,
		     struct fcvm_error *err);

/* Fails for a VM whose files cannot be had without disturbing it, or that has none. */
int fcvm_files_check(const struct fcvm_vmdir *vm, struct fcvm_error *err);
