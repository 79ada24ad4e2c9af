/*
 * A volume that is a disk of its own. The container sees one directory of its file system, beside
 * which are the marks of its seeding.
 */
#pragma once

#include "mount.h"

/* Mounts the file system at `place`, and makes the mount's tree. */
int disk_volume_open(struct mount *volume, const char *place, bool allows_devices,
		     struct fcvm_error *err);

/* It takes the image's files once, only while it is empty, and all of them or none. */
int disk_volume_seed(const struct mount *volume, const char *user, int busybox,
		     struct fcvm_error *err);

/* For one that is in its place. Until then it may have to take files. */
int disk_volume_make_read_only(const struct mount *volume);
