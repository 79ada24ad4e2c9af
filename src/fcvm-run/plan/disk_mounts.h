/* The disks that a container has besides its own two: the user's, and those made from directories.
 */
#pragma once

#include "mount_set.h"

/* Opens or makes the disk of that mount, and adds it to the machine. */
int disk_mounts_add(struct mount_set *set, const struct mount_context *context, size_t index,
		    struct fcvm_error *err);

/* Puts them in the VM's directory, numbered from `first`, under the names that the VMM knows. */
int disk_mounts_provide(const struct mount_set *set, const struct origin *origin, unsigned first,
			int dirfd, struct fcvm_error *err);

void disk_mounts_fill_order(const struct fcvm_mount *mount, const struct mount_source *source,
			    struct fcvm_mount_order *order);

/* Opens a disk image or a block device, and locks it against other VMs. */
int disk_mounts_open_image(const char *path, bool is_read_only, struct fcvm_error *err);
