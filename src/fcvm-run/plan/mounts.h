/* Choosing a VM's mounts and opening their sources, before anything else is made. */
#pragma once

#include "mount_set.h"

/* From the spec, and from the image or a clone's snapshot. */
int mounts_open(struct mount_set *set, const struct mount_context *context, struct fcvm_error *err);

/* What the agent is told about one of them. */
void mounts_make_order(const struct mount_set *set, size_t index, struct fcvm_mount_order *order);
