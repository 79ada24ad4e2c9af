#pragma once

#include <sys/types.h>

#include "core/error.h"

/*
 * Process `pid`, our child and paused, has a file of `size` bytes mapped privately. Writes the
 * pages that it has changed to the same offsets of `out`.
 */
int fcvm_copy_private_pages(pid_t pid, uint64_t size, int out, struct fcvm_error *err);
