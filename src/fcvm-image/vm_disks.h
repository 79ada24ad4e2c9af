/* A VM's disks at rest, whether it runs or not, for reading on the host. */
#pragma once

#include "overlay.h"
#include "store/vmdir.h"

struct vm_disks {
	struct fcvm_vmdir vm; /* if it is stopped it is claimed, and so stays stopped */
	struct fcvm_stack scratch;
	struct overlay_disks disks;
};

#define VM_DISKS_INIT                                                                              \
	{                                                                                          \
		FCVM_VMDIR_INIT, .disks.image = -1                                                 \
	}

int vm_disks_open(const struct fcvm_store *store, const char *name, struct vm_disks *opened,
		  struct fcvm_error *err);
void vm_disks_close(struct vm_disks *opened);

#define AUTO_VM_DISKS FCVM_CLEANUP(vm_disks_close)
