/* The root and the mounts of an engine's container. */
#pragma once

#include "launch.h"

/* For its first process, which has a mount namespace of its own. */
int files_enter(const struct launch *launch, struct fcvm_error *err);

/* Enters the mount namespace of a process that runs already, and adds the mounts of a START. */
int files_add(struct fcvm_bytes fields, int pidfd, struct fcvm_error *err);
