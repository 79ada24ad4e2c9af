/* The container's view of the file system. */
#pragma once

#include "core/error.h"

/* Run by the container's first process, in its new namespaces: builds the view and enters it. */
int rootfs_enter(bool privileged, struct fcvm_error *err);
