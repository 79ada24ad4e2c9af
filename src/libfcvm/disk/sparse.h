/* Large files that are mostly holes: disks and memory. Each returns a negative errno on failure. */
#pragma once

#include "core/base.h"

#define FCVM_PAGE_SIZE ((size_t)4096)

/* Looks at one page, or at `size` bytes if that is less. */
bool fcvm_page_is_zero(const uint8_t *bytes, size_t size);

struct fcvm_extent {
	uint64_t start, end;
};

/*
 * Moves `extent`, zeros at first, to the next whole pages that are no hole. Returns 1, or 0 if
 * none.
 */
int fcvm_next_extent(int fd, struct fcvm_extent *extent);

/* Reads all of a file but its holes, in order. */
typedef int fcvm_chunk_handler(void *object, const uint8_t *bytes, size_t size, uint64_t offset);
int fcvm_for_each_chunk(int fd, fcvm_chunk_handler *handle, void *object);

/* False where writing one page of a memfd fills the holes around it too. */
bool fcvm_memory_files_have_exact_holes(void);

/* Writes all but the pages of zeros, for a range that is a hole. */
int fcvm_write_sparse(int fd, const uint8_t *bytes, size_t size, uint64_t offset);

/*
 * Makes the empty file `to` a copy: by reflink where the file system can, and sparsely elsewhere.
 */
int fcvm_copy_sparse(int from, int to);

/* The same, for the file called `name` in each of two directories. */
int fcvm_copy_sparse_at(int from_dirfd, int to_dirfd, const char *name);

/*
 * The same for a part of a file, which goes to `offset`, past the end of `to`. Both places start at
 * a page, and the part ends at one or with its file. If it ends in a hole, `to` is left short.
 */
int fcvm_copy_range(int from, struct fcvm_extent range, int to, uint64_t offset);

/* Compares two files of one length, wherever their holes are. False if it cannot tell. */
bool fcvm_files_are_equal(int dirfd, const char *one, const char *other);

bool fcvm_can_reflink(int dirfd);

/* Turns pages of zeros into holes, where the file system can. */
int fcvm_punch_zeros(int fd);
int fcvm_punch_hole(int fd, uint64_t offset, uint64_t size);

/* The bytes that a file takes on disk, or 0 if it is missing. */
int64_t fcvm_allocated_size(int dirfd, const char *name);
