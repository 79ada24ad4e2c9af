/* The disks that a VM has besides its own two: the user's, and those made from directories. */
#pragma once

#include "plan.h"

/* Opens or makes the disk of that mount, and adds it to the plan's machine. */
int disks_add(const struct fcvm_store *store, struct plan *plan, size_t index,
	      struct fcvm_error *err);

/* Puts them in the VM's directory, under the names that the VMM knows. */
int disks_provide(const struct plan *plan, int dirfd, struct fcvm_error *err);

/* Links them into a snapshot, and appends their names. They never change. */
int disks_save(const struct plan *plan, int dirfd, int snapshot_fd, struct fcvm_list *names,
	       struct fcvm_error *err);

void disks_fill_order(const struct fcvm_mount *mount, const struct mount_source *source,
		      struct fcvm_mount_order *order);

/* Opens a disk image or a block device, and locks it against other VMs. */
int disks_open_users(const char *path, bool is_read_only, struct fcvm_error *err);
