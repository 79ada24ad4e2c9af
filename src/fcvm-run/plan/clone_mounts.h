/* A clone's mounts: which it gets a copy of, which it shares, and which the options replace. */
#pragma once

#include "mount_set.h"

int clone_mounts_inherit(struct mount_set *set, const struct mount_context *context,
			 struct fcvm_error *err);

/* Once their sources are open: each must still be a file, or a directory, as the guest has it. */
int clone_mounts_check(const struct mount_set *set, const struct origin *origin,
		       struct fcvm_error *err);
