/* The disks in a VM's directory: giving it them, and passing them on to a snapshot. */
#pragma once

#include "plan/plan.h"

/* For a new VM. Its scratch disk waits for the next function. */
int disks_provide(const struct plan *plan, int dirfd, struct fcvm_error *err);

/*
 * For each start of a VMM. Until a container has run on them, the image and the scratch disk are
 * the ones that go with the memory.
 */
int disks_prepare(const struct plan *plan, int dirfd, struct fcvm_error *err);

bool disks_share_image(int dirfd, int other_dirfd);

/* Frees the scratch disk's room at once. */
void disks_drop_scratch(int dirfd);

/* When a disk of fcvm's own was last written to. */
int64_t disks_last_change_ns(const struct plan *plan, int dirfd);

/*
 * Appends the names of all but the image and the scratch disk, and puts those that never change in
 * the snapshot. The others are saved in the pause.
 */
int disks_save(const struct plan *plan, int dirfd, int snapshot_fd, struct fcvm_list *names,
	       struct fcvm_error *err);
