/* The container's view of the file system. */
#pragma once

#include "core/container_order.h"
#include "core/error.h"

/* Run by the container's first process, in its new namespaces: builds the view and enters it. */
int rootfs_enter(bool privileged, const struct fcvm_container_order *order, struct fcvm_error *err);

/* For when all its mounts have their places. */
int rootfs_make_read_only(struct fcvm_error *err);
