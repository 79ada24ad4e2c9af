/* All the disks of fcvm's own that one run of a VMM writes to, or that are served to it. */
#pragma once

#include "own_disk.h"
#include "plan/plan.h"
#include "vmm/vmm.h"

struct own_disks {
	/* Those that are written to come first, and the scratch disk first of all. */
	struct own_disk items[2 + FCVM_MAX_DISKS];
	size_t count, read_only_count;
	int layers_fd; /* the VM's own directory of stacks */
};

#define FOR_EACH_OWN_DISK(disk, disks)                                                             \
	for (struct own_disk * (disk) = (disks)->items; (disk) < (disks)->items + (disks)->count;  \
	     (disk)++)

/* The same with the read-only ones. */
#define FOR_EACH_SERVED_DISK(disk, disks)                                                          \
	for (struct own_disk * (disk) = (disks)->items;                                            \
	     (disk) < (disks)->items + (disks)->count + (disks)->read_only_count; (disk)++)

/* Starts their servers. */
int own_disks_start(struct own_disks *disks, const struct plan *plan, int dirfd,
		    struct fcvm_error *err);

/* Then gives them to a VMM that has not started. */
int own_disks_hand_over(struct own_disks *disks, const struct plan *plan, struct fcvm_vmm *vmm,
			struct fcvm_error *err);

/*
 * For when the VMM has opened them. The links that it has followed had taken the names of
 * read-only disks, which all else must find as files.
 */
int own_disks_restore_names(struct own_disks *disks, int dirfd, struct fcvm_error *err);

/* Fails, and says why, if a server has ended. */
int own_disks_check(struct own_disks *disks, struct fcvm_error *err);

/* Has them reach the host's disk: the volumes, and if `keeps_vm` the VM's own too. */
int own_disks_flush(struct own_disks *disks, bool keeps_vm, int64_t limit_ms, int interrupt_fd,
		    struct fcvm_error *err);

void own_disks_close(struct own_disks *disks);
