/* A handle to a VM. Only detaching changes it once the caller has it. */
#pragma once

#include <stdatomic.h>

#include "api/subprocess.h"
#include "store/vmdir.h"

struct fcvm_vm {
	const struct fcvm_host *host;
	char id[FCVM_VM_ID_LENGTH + 1]; /* empty until it has started */
	struct fcvm_vmdir dir;		/* not open if the VM had ended and gone by then */

	/* The rest is for a VM that was started through this handle. See fcvm-run(1). */
	struct fcvm_subprocess runner;
	int ready, leash, last_record;
	atomic_bool is_detached;
};

/* A handle to nothing yet, or NULL. */
struct fcvm_vm *fcvm_vm_new(const struct fcvm_host *host);

/* As it is now. The caller frees it. */
int fcvm_vm_read_record(const struct fcvm_vm *vm, cJSON **ret_record, struct fcvm_error *err);
