/*
 * One running VMM, be it Firecracker or QEMU. Only the drivers know the difference.
 *
 * The VMM works in its VM's directory, where the disks have fixed names. That is what lets a
 * snapshot, which stores their paths, be restored in another directory.
 */
#pragma once

#include "child/child.h"
#include "vmm/machine.h"

/* Files of a snapshot. A VM's directory has the last too, and FCVM_IMAGE_DISK. */
#define FCVM_VMM_STATE "state"
#define FCVM_VMM_MEMORY "memory"
#define FCVM_VMM_SCRATCH_DISK "scratch.ext4"

struct fcvm_vmm {
	struct fcvm_machine machine; /* gains the VMM's version at the start */
	int dirfd;		     /* borrowed */
	const char *tap;	     /* borrowed: the NIC's device, if the machine has a NIC */

	struct fcvm_child process;
	struct fcvm_tail console;

	/* Either a listener that the agent connects to, or the one stream that it uses for life. */
	int link_fd;
	bool link_listens;

	/* For the drivers. */
	int api_fd;
	struct fcvm_buffer api_input;
	int base_fd;	       /* if open, a memory file that the next save need only update */
	int memory_fd;	       /* if open, the guest's live memory */
	bool lost_dirty_pages; /* the next save must write every page */
};

/* `tap` may be NULL for a machine with no NIC. */
void fcvm_vmm_init(struct fcvm_vmm *vmm, const struct fcvm_machine *machine, int dirfd,
		   const char *tap);

/* Both return with the guest running. `program` is the VMM's path. */
int fcvm_vmm_boot(struct fcvm_vmm *vmm, const char *program, int kernel_fd, int initramfs_fd,
		  struct fcvm_error *err);
int fcvm_vmm_restore(struct fcvm_vmm *vmm, const char *program, int snapshot_fd,
		     struct fcvm_error *err);

/* A non-blocking connection for the link, or a negative errno. */
int fcvm_vmm_take_link(const struct fcvm_vmm *vmm);

/* Does the part of a save that needs no pause. */
int fcvm_vmm_prepare_save(const struct fcvm_vmm *vmm, int snapshot_fd, struct fcvm_error *err);

/*
 * Pauses the guest, writes its state, memory and disks, and resumes it even if that fails. The
 * link's connection is of no use afterwards.
 */
int fcvm_vmm_save(struct fcvm_vmm *vmm, int snapshot_fd, struct fcvm_error *err);

/* Kills the VMM if it runs, and waits for it. Describes its end in `ret_how`, unless NULL. */
void fcvm_vmm_kill(struct fcvm_vmm *vmm, struct fcvm_error *ret_how);

/* Kills it, and removes its sockets and disks. */
void fcvm_vmm_finish(struct fcvm_vmm *vmm);
