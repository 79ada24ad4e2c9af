#pragma once

#include "core/error.h"

/* Writes the kernel in `path` to `out`, with any compression and any wrapper for booting undone. */
int kernel_extract(const char *path, int out, struct fcvm_error *err);
