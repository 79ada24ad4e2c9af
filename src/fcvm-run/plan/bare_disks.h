/* The disks of a bare machine: the user's files, of which snapshots and clones have copies. */
#pragma once

#include "confine/view.h"
#include "vmm/machine.h"

struct bare_disks {
	int fds[FCVM_MAX_DISKS]; /* each holds a lock */
	struct fcvm_list paths;
};

/* Opens each FILE[:ro] of `drives`, and adds it to the machine. */
int bare_disks_open(struct bare_disks *disks, const struct fcvm_list *drives,
		    struct fcvm_machine *machine, struct fcvm_error *err);

/* Lets a confined runner copy them. */
void bare_disks_allow(const struct bare_disks *disks, struct fcvm_view *view);

/* Fails, and says why, if one of them rules out a snapshot. */
int bare_disks_check_snapshot(const struct bare_disks *disks, struct fcvm_error *err);

void bare_disks_close(struct bare_disks *disks);
