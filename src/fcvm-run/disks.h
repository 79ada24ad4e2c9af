/* The disks in a VM's directory: giving it them for a start, and passing them on to a snapshot. */
#pragma once

#include "plan/plan.h"

int disks_provide(const struct plan *plan, int dirfd, struct fcvm_error *err);

/*
 * Appends the names of all but the image and the scratch disk, and puts those that never change in
 * the snapshot. The others are copied in the pause.
 */
int disks_save(const struct plan *plan, int dirfd, int snapshot_fd, struct fcvm_list *names,
	       struct fcvm_error *err);
