/* A handle to a VM. Only detaching changes it once the caller has it. */
#pragma once

#include <stdatomic.h>

#include "api/host.h"
#include "ops/runner.h"

struct fcvm_vm {
	const struct fcvm_host *host;
	char id[FCVM_VM_ID_LENGTH + 1];
	struct fcvm_vmdir dir; /* not open if the VM had ended and gone by then */

	struct fcvm_runner runner; /* if the VM was started through this handle */
	atomic_bool is_detached;
};

/* A handle to a VM that has just started, and may have ended and gone already. */
int fcvm_vm_new(const struct fcvm_host *host, const char *id, struct fcvm_vm **ret_vm,
		struct fcvm_error *err);

/* True if its latest run is the one that was started through this handle. */
bool fcvm_vm_has_runner(const struct fcvm_vm *vm);

/* As it is now. The caller frees it. */
int fcvm_vm_read_record(const struct fcvm_vm *vm, cJSON **ret_record, struct fcvm_error *err);
