#pragma once

#include "core/error.h"

/* Writes the ELF kernel in `path`, which is one already or else a bzImage, to `out`. */
int kernel_extract(const char *path, int out, struct fcvm_error *err);
