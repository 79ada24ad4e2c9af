/* The disks of a bare machine: the user's files, of which snapshots and clones have copies. */
#pragma once

#include "confine/view.h"
#include "vmm/machine.h"

struct plan;

struct drive_plan {
	int fds[FCVM_MAX_DISKS]; /* each holds a lock */
	unsigned count;
};

/* Opens those of the options, and adds them to the plan's machine. */
int drives_plan(struct plan *plan, struct fcvm_error *err);

/* Gives the VM's directory its disks, and empty files in place of an image and a scratch disk. */
int drives_provide(const struct plan *plan, int dirfd, struct fcvm_error *err);

/* Lets a confined runner copy them. */
void drives_allow(const struct drive_plan *drives, struct fcvm_view *view);

/* Fails, and says why, if one of them rules out a snapshot. */
int drives_check_snapshot(const struct drive_plan *drives, struct fcvm_error *err);

/* Puts the read-only ones in a snapshot, and appends the names of all. The rest need the pause. */
int drives_save(const struct plan *plan, int dirfd, int snapshot_fd, struct fcvm_list *names,
		struct fcvm_error *err);

void drives_close(struct drive_plan *drives);
