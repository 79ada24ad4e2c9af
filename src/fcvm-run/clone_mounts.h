/* A clone's mounts: its snapshot's, with the volumes that the options point elsewhere. */
#pragma once

#include "plan.h"

int clone_mounts_inherit(struct plan *plan, struct fcvm_error *err);

/* Once their sources are open: each must still be a file, or a directory, as the guest has it. */
int clone_mounts_check(const struct plan *plan, struct fcvm_error *err);

/* Of each writable one that it shares with its source. */
void clone_mounts_warn(const struct plan *plan);
