/* Large files that are mostly holes: disks and memory. Each returns a negative errno on failure. */
#pragma once

#include "core/base.h"

#define FCVM_PAGE_SIZE ((size_t)4096)

/* Writes all but the pages of zeros, for a range that is a hole. */
int fcvm_write_sparse(int fd, const uint8_t *bytes, size_t size, uint64_t offset);

/*
 * Makes the empty file `to` a copy: by reflink where the file system can, and sparsely elsewhere.
 */
int fcvm_copy_sparse(int from, int to);

/* The same, for the file called `name` in each of two directories. */
int fcvm_copy_sparse_at(int from_dirfd, int to_dirfd, const char *name);

/* Turns pages of zeros into holes, where the file system can. */
int fcvm_punch_zeros(int fd);
int fcvm_punch_hole(int fd, uint64_t offset, uint64_t size);

/* The bytes that a file takes on disk, or 0 if it is missing. */
int64_t fcvm_allocated_size(int dirfd, const char *name);
