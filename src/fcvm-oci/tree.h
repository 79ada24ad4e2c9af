/* The host's side of a bind mount: the files that it has, and which of them may be changed. */
#pragma once

#include "config/mounts.h"

/*
 * Returns a copy of the host's mounts at its source, which their later changes do not reach. Fails
 * as a system call does.
 */
int tree_copy(int bundle, const struct mount *mount, bool is_read_only);

/* True if it is read-only, but mounts beneath it are to stay writable, as runc leaves them. */
bool tree_has_writable_parts(int bundle, const struct mount *mount);
