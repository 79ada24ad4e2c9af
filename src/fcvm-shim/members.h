/*
 * containerd 2 runs `delete` only for a pod's sandbox, and at once removes the bundles of its other
 * containers. After a proxy's death, nobody would tell the runtime to delete those.
 */
#pragma once

#include "core/list.h"
#include "sockets.h"

/* Appends those of the runtime's containers that the stock shim serves, if it is containerd 2's. */
void members_find(const struct sockets *sockets, const char *runtime_root, struct fcvm_list *ids);

/* With the runtime of the bundle that is the working directory. */
int members_delete(const char *runtime_root, const char *id, struct fcvm_error *err);
