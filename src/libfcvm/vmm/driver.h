/* What each VMM's driver provides, and the helpers that drivers share. */
#pragma once

#include "core/addresses.h"
#include "core/list.h"
#include "vmm/vmm.h"

/* A large guest may be saved to a slow disk. */
#define FCVM_VMM_SAVE_TIMEOUT_MS 1800000

/* In the VM's directory. During a save, it has a link to the memory file for the VMM to fill. */
#define FCVM_VMM_SAVING "saving"

#define FCVM_UFFD_DEVICE "/dev/userfaultfd"

/* What a VMM gets besides its disks and devices. Descriptors are negative if unused. */
struct fcvm_inherited_fds {
	int to_read[2], to_write; /* it opens these again, as /proc/self/fd/N */
	int to_use[3];		  /* and these it takes as they are */
	const char *socket;	  /* in the VM's directory; it may then make sockets of its own */
	const int *to_substitute; /* if set, what it gets for opening FCVM_INTERCEPTED_PATH */

	/* If set, and it has a jail: write_tracker.h's library, and the socket to answer on. */
	const int *tracker_library, *tracker_socket;
};

struct fcvm_driver {
	const char *name;
	const char *title;
	const char *program;	      /* as found on PATH */
	const char *program_variable; /* names another */
	const char *how_to_install;
	bool needs_kvm, takes_uffd;
	bool flushes_disks;	 /* whenever it saves */
	bool has_small_requests; /* each to a disk is one run of the guest's physical pages */
	unsigned kernel_formats;
	const char *triple_fault_words; /* what it then logs */

	/* If set, each release before this one is known to load what earlier ones have saved. */
	const char *format_break;

	/* For its jail. Any may be NULL. */
	const char *host_facts;	      /* a directory that it reads */
	const char *data_directory;   /* beneath the prefix that it is installed under */
	const char *plug_in_variable; /* names directories that it loads code from */

	/* If set, it fails for a version that is unfit for the machine. */
	int (*check_version)(const struct fcvm_machine *machine, const char *version,
			     struct fcvm_error *err);

	enum fcvm_memory_need (*memory_need)(const struct fcvm_machine *machine);

	int (*boot)(struct fcvm_vmm *vmm, const struct fcvm_list *command,
		    const struct fcvm_boot *boot, struct fcvm_error *err);

	/*
	 * The guest's memory is `own_memory_fd`, or else `memory`, whose file is mapped privately.
	 */
	int (*restore)(struct fcvm_vmm *vmm, const struct fcvm_list *command, int state_fd,
		       struct fcvm_error *err);

	int (*set_paused)(struct fcvm_vmm *vmm, bool paused, struct fcvm_error *err);
	/* After a pause, Firecracker 1.16 sends nothing more, unless it was saved meanwhile. */
	bool pause_keeps_link;
	int (*press_button)(struct fcvm_vmm *vmm, struct fcvm_error *err);

	/*
	 * For a VM with no layers. Writes its state to `state_fd`, and into the memory file at
	 * least the pages that have changed since the VMM started or last saved. That is named
	 * relative to the VM's directory. If it writes no more, it must keep the file as
	 * `last_save_fd`.
	 */
	int (*save)(struct fcvm_vmm *vmm, const char *memory_path, struct fcvm_error *err);

	/*
	 * For a VM with layers or an `own_memory_fd`. Writes its state, and adds to the new ones
	 * among its `changes` at least the pages that those have wrong.
	 */
	int (*save_changes)(struct fcvm_vmm *vmm, struct fcvm_error *err);

	/* If it takes a userfaultfd: writes the state alone, or fails with -ENOTSUP. */
	int (*save_state)(struct fcvm_vmm *vmm, struct fcvm_error *err);
};

extern const struct fcvm_driver fcvm_firecracker_driver, fcvm_qemu_driver;

/*
 * Starts `argv` in its jail, with the console as its stdout. It inherits `inherited`, `state_fd`
 * and the file for new changes under their own numbers.
 */
int fcvm_vmm_spawn(struct fcvm_vmm *vmm, const struct fcvm_list *argv,
		   const struct fcvm_inherited_fds *inherited, struct fcvm_error *err);

/* Reads more of the VMM's answer into `api_input`. */
int fcvm_vmm_read_api(struct fcvm_vmm *vmm, int64_t deadline_ms, struct fcvm_error *err);
int fcvm_vmm_write_api(struct fcvm_vmm *vmm, struct fcvm_buffer *request, struct fcvm_error *err);

/* Ends a VMM that is of no more use. fcvm_vmm_kill() then gives `why` as the reason. */
void fcvm_vmm_abandon(struct fcvm_vmm *vmm, const struct fcvm_error *why);

/* For when the VMM has missed a deadline: ends it, and fails with -ETIMEDOUT. */
int fcvm_vmm_give_up(struct fcvm_vmm *vmm, struct fcvm_error *err);

/* For when the VMM has stopped answering: ends it, and reports its last words. */
int fcvm_vmm_lost(struct fcvm_vmm *vmm, struct fcvm_error *err);

/* Records the running VMM's version. Fails if that cannot run the machine. */
int fcvm_vmm_note_version(struct fcvm_vmm *vmm, const char *version, struct fcvm_error *err);

/* Leaves the whole command line in `out`, as a string. Only Linux gets the driver's own part. */
int fcvm_vmm_kernel_arguments(const struct fcvm_vmm *vmm, const struct fcvm_boot *boot,
			      const char *transport, const char *drivers_own,
			      struct fcvm_buffer *out, struct fcvm_error *err);
