/* What a new VM boots, and the VMM that its kernel profile may name. */
#pragma once

#include "spec/spec.h"
#include "store/guest.h"
#include "vmm/vmm.h"

struct kernel {
	struct fcvm_guest guest; /* with the user's own files in it, if any */
	int base_fd;
	char *agent_path;
	struct fcvm_list vmm_command; /* its program, and a profile's arguments */
	bool vmm_is_from_profile;
};

#define KERNEL_INIT                                                                                \
	{                                                                                          \
		FCVM_GUEST_INIT, -1                                                                \
	}

/*
 * Opens the files to boot. The full base becomes the machine's first disk: the one in the directory
 * `source_fd`, unless that is negative.
 */
int kernel_open(struct kernel *kernel, const struct fcvm_store *store, int source_fd,
		const struct fcvm_machine_spec *spec, struct fcvm_machine *machine,
		struct fcvm_error *err);

/* For a clone: opens the profile that its source took a VMM or its arguments from, if any. */
int kernel_inherit(struct kernel *kernel, const struct fcvm_store *store, const cJSON *config,
		   struct fcvm_error *err);

/* Sets `vmm_command`, once the machine has its VMM. */
int kernel_find_vmm(struct kernel *kernel, const struct fcvm_store *store,
		    const struct fcvm_machine *machine, struct fcvm_error *err);

/* Boots it, unpacked first if the VMM needs that. */
int kernel_boot(const struct kernel *kernel, const struct fcvm_spec *spec, struct fcvm_vmm *vmm,
		const char **ret_protocol, struct fcvm_error *err);

void kernel_close(struct kernel *kernel);
