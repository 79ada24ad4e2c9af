/*
 * One running VMM, be it Firecracker or QEMU. Only the drivers know the difference.
 *
 * The VMM works in its VM's directory, where the disks have fixed names. That is what lets a
 * snapshot, which stores their paths, be restored in another directory.
 */
#pragma once

#include "child/child.h"
#include "disk/rings.h"
#include "store/server.h"
#include "vmm/changes.h"
#include "vmm/machine.h"
#include "vmm/private_pages.h"

/* How a restored machine must be given its memory. */
enum fcvm_memory_need {
	FCVM_NEEDS_ANY,	 /* a flat file to map, or where the VMM can use one, a fault handler */
	FCVM_NEEDS_UFFD, /* a fault handler */
	FCVM_NEEDS_COPY, /* nothing: it takes a copy of its own from the snapshot */
};

/* All are borrowed, and negative if unused. */
struct fcvm_vmm_memory {
	int file;
	int handler_dirfd; /* has the handler's socket */
	int alarm;	   /* from its server: readable if that has failed, and the VMM may hang */
};

/* All are borrowed. */
struct fcvm_boot {
	int kernel_fd, initramfs_fd; /* the second may be negative */
	struct fcvm_kernel_kind kind;
	const char *arguments; /* to follow those that fcvm needs */
};

struct fcvm_vmm {
	struct fcvm_machine machine; /* gains the VMM's version at the start */
	int dirfd;		     /* borrowed */
	struct fcvm_rings *rings;    /* borrowed, for saves; may be NULL */
	const char *tap;	     /* borrowed: the NIC's device, if the machine has a NIC */

	int64_t call_limit_ms; /* for each answer of the VMM's, but to a save */

	/* Borrowed. Once it is readable, calls fail with -ECANCELED, and the VMM is fit only to be
	 * killed. */
	int interrupt_fd;

	/*
	 * Borrowed, and negative if unused: the disks that are served, or are fcvm's own to write
	 * to. The VMM opens each through a link with the disk's name.
	 */
	int image_fd, scratch_fd, disk_fds[FCVM_MAX_DISKS];
	bool disk_is_temporary; /* the scratch disk goes with the VMM, and so needs no flushes */

	struct fcvm_error release_gap; /* set if an earlier release of the VMM saved the machine */

	struct fcvm_child process;
	struct fcvm_error end; /* why that has ended */
	struct fcvm_process_memory process_memory;
	struct fcvm_tail console;
	int keyboard_fd; /* leads to the console of a bare machine */

	/* Either a listener that the agent connects to, or the one stream that it uses for life. */
	int link_fd;
	bool link_listens;

	int state_fd; /* a memory file, for the VMM to save its state in */

	/* If it runs on a snapshot's layers: those, linked in its directory. */
	struct fcvm_list layers;
	struct fcvm_changes changes; /* open if it has layers, or has had a fork made of changes */

	/* For the drivers. */
	int api_fd;
	struct fcvm_buffer api_input;
	struct fcvm_vmm_memory memory;
	int own_memory_fd;     /* if open, the guest's live memory */
	int last_save_fd;      /* if open, a flat file that the next save need only update */
	int write_tracker;     /* if open, see write_tracker.h */
	bool lost_dirty_pages; /* the next save must write every page */
};

/* `tap` may be NULL for a machine with no NIC. */
void fcvm_vmm_init(struct fcvm_vmm *vmm, const struct fcvm_machine *machine, int dirfd,
		   const char *tap);

/* Opens its `changes`, unless they are open. */
int fcvm_vmm_open_changes(struct fcvm_vmm *vmm, struct fcvm_error *err);

/* These three are about memory, and need no running VMM. */
enum fcvm_memory_need fcvm_vmm_memory_need(const struct fcvm_machine *machine);

/* Fails, and says why, if a server cannot give the machine its memory in that way here. */
int fcvm_vmm_check_delivery(const struct fcvm_machine *machine, enum fcvm_delivery delivery,
			    struct fcvm_error *err);

/* The same, if a fork cannot protect the machine's memory in place of copying it. */
int fcvm_vmm_check_protection(const struct fcvm_machine *machine, struct fcvm_error *err);

/* True if the VMM waits for its disks to be flushed whenever it saves. */
bool fcvm_vmm_flushes_disks(const struct fcvm_machine *machine);

/* True if it reads a disk in small pieces even when its guest reads much. */
bool fcvm_vmm_has_small_requests(const struct fcvm_machine *machine);

/* Both return with the guest running. `command` is the VMM's path, and any arguments to add. */
int fcvm_vmm_boot(struct fcvm_vmm *vmm, const struct fcvm_list *command,
		  const struct fcvm_boot *boot, struct fcvm_error *err);
int fcvm_vmm_restore(struct fcvm_vmm *vmm, const struct fcvm_list *command,
		     const struct fcvm_snapshot *snapshot, struct fcvm_vmm_memory memory,
		     struct fcvm_error *err);

/* For a restore that has failed, then or later: adds that another release saved it, if so. */
void fcvm_vmm_explain_restore(const struct fcvm_vmm *vmm, struct fcvm_error *err);

/* A non-blocking connection for the link, or a negative errno. */
int fcvm_vmm_take_link(const struct fcvm_vmm *vmm);

/* Closes the connections that are waiting to be taken. */
void fcvm_vmm_refuse_links(const struct fcvm_vmm *vmm);

/* Asks the guest to shut down, which it is free to ignore. */
int fcvm_vmm_press_button(struct fcvm_vmm *vmm, struct fcvm_error *err);

/*
 * Kills the VMM if it runs, and waits for it. Gives the first reason for its end, and returns true
 * if that is the guest's own reset or power-off.
 */
bool fcvm_vmm_kill(struct fcvm_vmm *vmm, struct fcvm_error *ret_how);

/* For a VMM that has ended. Not every VMM can tell. */
bool fcvm_vmm_saw_triple_fault(struct fcvm_vmm *vmm);

/* Stops its process, or lets that go on. The guest's clock stops too, if the VMM can be paused. */
int fcvm_vmm_set_resting(struct fcvm_vmm *vmm, bool rests, struct fcvm_error *err);

/* Kills it, and removes its sockets, memory and cgroup. */
void fcvm_vmm_finish(struct fcvm_vmm *vmm);
