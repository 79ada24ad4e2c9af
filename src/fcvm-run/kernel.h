/* What a new VM boots, and the VMM that its kernel profile may name. */
#pragma once

#include "store/guest.h"
#include "vmm/kernel.h"

struct plan;

struct kernel_plan {
	struct fcvm_guest guest; /* with the user's own files in it, if any */
	int base_fd;
};

#define KERNEL_PLAN_INIT                                                                           \
	{                                                                                          \
		FCVM_GUEST_INIT, -1                                                                \
	}

/* Opens the files to boot. The full base becomes the machine's first disk. */
int kernel_open(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err);

/* For a clone: opens the profile that its source took a VMM or its arguments from, if any. */
int kernel_inherit(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err);

/* Sets the plan's command for the VMM, which has been chosen. */
int kernel_find_vmm(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err);

/* Boots it, unpacked first if the VMM needs that. `config` gains the boot protocol. */
struct fcvm_vmm;
int kernel_boot(const struct plan *plan, struct fcvm_vmm *vmm, cJSON *config,
		struct fcvm_error *err);

void kernel_close(struct kernel_plan *kernel);
