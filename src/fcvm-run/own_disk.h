/*
 * One disk of fcvm's own that a VMM writes to. It is a stack of layers, which an fcvm-disk serves.
 * Where none can, it is made one plain file, and saving it is copying.
 *
 * A read-only disk is served too, while it is still arriving or its reads are to be noted.
 */
#pragma once

#include "child/child.h"
#include "core/loop.h"
#include "layer/stack.h"
#include "plan/origin.h"

struct own_disk {
	/* Set by the caller. */
	int dirfd;  /* borrowed, and locked */
	int number; /* among the VM's further disks, or -1 for its scratch disk or image */
	struct fcvm_file_name name, name_in_snapshots;
	enum fcvm_stack_mode mode;
	bool reads_ahead;
	const struct origin *origin;	  /* borrowed */
	const char *target;		  /* borrowed: its place in the container, if it has one */
	bool is_volume;			  /* it is not the VM's, and outlasts that */
	char device[16], mount_point[32]; /* in a guest with an agent */

	int fd; /* for the VMM */
	struct fcvm_child server;
	int control, wishes;
	unsigned answers_owed;
	bool wants_trim, has_ended;
	struct fcvm_error failure;
};

#define OWN_DISK_INIT .fd = -1, .server = FCVM_CHILD_INIT, .control = -1, .wishes = -1

/* Starts its server, which then comes up while the caller does other things. */
int own_disk_start(struct own_disk *disk, const struct fcvm_store *store, struct fcvm_error *err);

/* Opens `fd`, unless the VMM is to open a read-only disk itself. With `is_new`, a crash meanwhile
 * could lose nothing. */
int own_disk_await(struct own_disk *disk, bool is_new, int64_t limit_ms, struct fcvm_error *err);

static inline bool own_disk_is_served(const struct own_disk *disk)
{
	return disk->control >= 0;
}

/* A save's part that needs no pause, and the part that does. Both stop at `interrupt_fd`. */
int own_disk_prepare_save(struct own_disk *disk, bool vmm_flushes, int interrupt_fd,
			  struct fcvm_error *err);
int own_disk_save(struct own_disk *disk, int snapshot_fd, int interrupt_fd, struct fcvm_error *err);

int own_disk_flush(struct own_disk *disk, int64_t limit_ms, int interrupt_fd,
		   struct fcvm_error *err);

/* Returns a stream for the guest's FCVM_AGENT_LISTS_FREE. It does not wait. */
int own_disk_begin_trim(struct own_disk *disk);

void own_disk_watch(struct own_disk *disk, struct fcvm_loop *loop);

/* Fails, and says why, if its server has ended. */
int own_disk_check(struct own_disk *disk, struct fcvm_error *err);

void own_disk_close(struct own_disk *disk);
