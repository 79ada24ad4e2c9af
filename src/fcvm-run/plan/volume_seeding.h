/* Giving a new named volume what the image has in its place. */
#pragma once

#include "mount_set.h"

/* For a named volume that is open. It does nothing to one that has files, or has had them. */
int volume_seed(struct mount_set *set, const struct mount_context *context, size_t index,
		struct fcvm_error *err);
