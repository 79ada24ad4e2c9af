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

/* Fails if the machine can take no further disk. */
int disk_mounts_check_room(const struct fcvm_machine *machine, struct fcvm_error *err);

/* A further disk's path in the guest. */
struct fcvm_file_name disk_mounts_device(unsigned number);

/* Makes a disk with an empty file system, in a directory of stacks. */
int disk_mounts_format(int dirfd, const char *name, int64_t bytes, bool is_durable,
		       struct fcvm_error *err);
