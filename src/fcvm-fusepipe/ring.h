/* Reads, writes and syncs: on an io_uring if one is free, and else by plain calls. */
#pragma once

#include <sys/types.h>

#include "core/base.h"

/* Before the process is confined. */
void ring_prepare(void);

/*
 * These return a count, which is short only at the file's or the disk's end, or a negative errno.
 */
ssize_t ring_read(int fd, void *bytes, size_t size, off_t offset);
ssize_t ring_write(int fd, const void *bytes, size_t size, off_t offset, bool appends);

int ring_sync(int fd, bool is_for_data);
