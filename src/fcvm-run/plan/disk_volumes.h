/* Named volumes that are disks, and clones' copies of those. They follow the machine's others. */
#pragma once

#include "mount_set.h"

/* Unless it is a copy, the mount's `volume` is open, and its `fd` becomes the volume's layers. */
int disk_volumes_add(struct mount_set *set, const struct mount_context *context, size_t index,
		     int64_t bytes, struct fcvm_error *err);
