/* Mounts of NFS servers, which the guest's own kernel talks to. */
#pragma once

#include "plan.h"

/* Gives the plan's machine the drivers, and opens the server's port. */
int nfs_check(struct plan *plan, const struct fcvm_mount *mount, struct fcvm_error *err);

void nfs_fill_order(const struct fcvm_mount *mount, struct fcvm_mount_order *order);
