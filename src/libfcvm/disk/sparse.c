#include "disk/sparse.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <linux/fs.h>

#include "core/error.h"
#include "core/io.h"

#define CHUNK_SIZE (256 * FCVM_KIB)

typedef int chunk_handler(int fd, const uint8_t *bytes, size_t size, uint64_t offset);

static bool page_is_zero(const uint8_t *bytes, size_t size)
{
	return bytes[0] == 0 && memcmp(bytes, bytes + 1, MIN(size, FCVM_PAGE_SIZE) - 1) == 0;
}

/* The length of the leading pages that are all zeros, or that are all not. */
static size_t run_length(const uint8_t *bytes, size_t size, bool zero)
{
	size_t length = 0;

	while (length < size && page_is_zero(bytes + length, size - length) == zero)
		length += FCVM_PAGE_SIZE;
	return MIN(length, size);
}

int fcvm_write_sparse(int fd, const uint8_t *bytes, size_t size, uint64_t offset)
{
	int r = 0;

	for (size_t at = 0, length; at < size && r == 0; at += length) {
		at += run_length(bytes + at, size - at, true);
		length = run_length(bytes + at, size - at, false);
		r = fcvm_pwrite_all(fd, bytes + at, length, offset + at);
	}
	return r;
}

int fcvm_punch_hole(int fd, uint64_t offset, uint64_t size)
{
	if (size == 0 || fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
				   (off_t)size) == 0)
		return 0;
	return errno == EOPNOTSUPP ? 0 : fcvm_errno();
}

static int punch_zeros_in(int fd, const uint8_t *bytes, size_t size, uint64_t offset)
{
	int r = 0;

	for (size_t at = 0, length; at < size && r == 0; at += length) {
		at += run_length(bytes + at, size - at, false);
		length = run_length(bytes + at, size - at, true);
		r = fcvm_punch_hole(fd, offset + at, length);
	}
	return r;
}

/* Reads all of `from` but its holes, and has `handle` apply each chunk to `to`. */
static int for_each_chunk(int from, chunk_handler *handle, int to)
{
	FCVM_AUTO_FREE uint8_t *chunk = malloc(CHUNK_SIZE);
	int r = chunk ? 0 : -ENOMEM;

	for (off_t at = 0; r == 0;) {
		at = lseek(from, at, SEEK_DATA);
		off_t end = at < 0 ? -1 : lseek(from, at, SEEK_HOLE);

		if (end < 0)
			return errno == ENXIO ? 0 : fcvm_errno();
		while (at < end && r == 0) {
			size_t size = MIN(CHUNK_SIZE, (size_t)(end - at));

			r = fcvm_pread_all(from, chunk, size, (uint64_t)at)
				    ?: handle(to, chunk, size, (uint64_t)at);
			at += (off_t)size;
		}
	}
	return r;
}

int fcvm_copy_sparse(int from, int to)
{
	struct stat status;

	if (ioctl(to, FICLONE, from) == 0)
		return 0;
	if (fstat(from, &status) < 0 || ftruncate(to, status.st_size) < 0)
		return fcvm_errno();
	/* Reading ahead would fill the page cache with holes. */
	posix_fadvise(from, 0, 0, POSIX_FADV_RANDOM);
	return for_each_chunk(from, fcvm_write_sparse, to);
}

int fcvm_copy_sparse_at(int from_dirfd, int to_dirfd, const char *name)
{
	FCVM_AUTO_CLOSE int from = openat(from_dirfd, name, O_RDONLY | O_CLOEXEC);
	FCVM_AUTO_CLOSE int to = from < 0 ? fcvm_errno() : fcvm_create_file(to_dirfd, name);

	return to < 0 ? to : fcvm_copy_sparse(from, to);
}

int fcvm_punch_zeros(int fd)
{
	return for_each_chunk(fd, punch_zeros_in, fd);
}

int64_t fcvm_allocated_size(int dirfd, const char *name)
{
	struct stat status;

	return fstatat(dirfd, name, &status, 0) < 0 ? 0 : status.st_blocks * 512;
}
