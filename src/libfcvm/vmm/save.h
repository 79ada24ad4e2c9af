/*
 * Saving a running VM into a snapshot's directory.
 *
 * A VM whose memory is its own is written straight into a flat file. One that runs on a snapshot's
 * layers gives up only what it has changed, and into memory, which keeps its pause short. That then
 * becomes a layer on top of the others, or is merged with them into a flat file.
 */
#pragma once

#include "vmm/vmm.h"

struct fcvm_save {
	int dirfd; /* borrowed */
	bool wants_diff;

	/* What was written, the lowest first. All but the last are the VM's own, linked. */
	struct fcvm_list layers;
};

/* Does the part that needs no pause. */
int fcvm_save_prepare(struct fcvm_vmm *vmm, struct fcvm_save *save, struct fcvm_error *err);

/*
 * Pauses the guest, writes its state, memory and disks, and resumes it even if that fails. The
 * link's connection is of no use afterwards.
 */
int fcvm_save_perform(struct fcvm_vmm *vmm, struct fcvm_save *save, struct fcvm_error *err);
