/* The locks that a descriptor has. The kernel joins and splits ranges, so it is the one to ask. */
#pragma once

#include <fcntl.h>

#include "core/base.h"

/* Before the process is confined. Returns the directory that it will have to read. */
int held_locks_prepare(void);

/* Calls `visit` with each, until that fails. One of flock(2) comes as a range of the whole file. */
typedef int held_lock_visitor(const struct flock *range, void *context);
int held_locks_walk(int fd, held_lock_visitor *visit, void *context);
