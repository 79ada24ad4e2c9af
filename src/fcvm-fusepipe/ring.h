/*
 * Reads, writes and syncs. Each thread has an io_uring that can do nothing else, as a ring is out
 * of a seccomp filter's sight. Where there is none to be had, they are plain calls.
 */
#pragma once

#include <sys/types.h>

#include "core/base.h"

/*
 * These return a count, which is short only at the file's or the disk's end, or a negative errno.
 */
ssize_t ring_read(int fd, void *bytes, size_t size, off_t offset);
ssize_t ring_write(int fd, const void *bytes, size_t size, off_t offset, bool appends);

int ring_sync(int fd, bool is_for_data);
