/* Mounts of NFS servers, which the guest's own kernel talks to. */
#pragma once

#include "mount_set.h"

/* Gives the machine the drivers, and opens the server's port. */
int nfs_prepare(const struct fcvm_mount *mount, const struct mount_context *context,
		struct fcvm_error *err);

void nfs_fill_order(const struct fcvm_mount *mount, struct fcvm_mount_order *order);
