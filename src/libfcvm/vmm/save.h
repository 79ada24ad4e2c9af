/*
 * Saving a running VM into a snapshot's directory.
 *
 * A VM whose memory is its own is written straight into a flat file. One that runs on a snapshot's
 * layers gives up only what it has changed, and into memory, which keeps its pause short. That then
 * becomes a layer on top of the others, or is merged with them into a flat file. A fork may leave
 * the memory where it is.
 */
#pragma once

#include "vmm/vmm.h"

struct fcvm_save {
	int dirfd; /* borrowed */
	bool wants_diff;
	bool is_for_fork;  /* its diff may then be several layers, so that it copies only the newest
			    */
	bool omits_disks;  /* empty files stand in for the image and the scratch disk */
	bool stays_paused; /* if it succeeds, so that the disks stay as the memory knows them */

	/* If set, no memory is written. This is called in the pause, once the state is saved. */
	int (*keep_memory)(void *owner, struct fcvm_error *err);

	/* Unless it `omits_disks`, this is called at the pause's end, for those that are writable.
	 */
	int (*keep_disks)(void *owner, struct fcvm_error *err);
	void *owner;

	bool is_paused;
	int64_t pause_ns; /* from asking the VMM to pause until it has resumed */

	struct fcvm_list layers; /* the lowest first */
	size_t inherited_layers; /* so many of those are what the VM started on */
};

/* Does the part that needs no pause. */
int fcvm_save_prepare(struct fcvm_vmm *vmm, struct fcvm_save *save, struct fcvm_error *err);

/*
 * Pauses the guest, writes its state, memory and disks, and resumes it even if that fails, unless
 * it then `is_paused`. The link's connection is of no use afterwards. After -ENOTSUP, it may be
 * prepared again without `keep_memory`.
 */
int fcvm_save_perform(struct fcvm_vmm *vmm, struct fcvm_save *save, struct fcvm_error *err);

/* For a guest that `is_paused`. If this fails, the VMM has been ended. */
int fcvm_save_resume(struct fcvm_vmm *vmm, struct fcvm_error *err);
