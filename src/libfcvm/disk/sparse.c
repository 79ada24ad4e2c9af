#include "disk/sparse.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <linux/fs.h>

#include "core/error.h"
#include "core/io.h"

#define CHUNK_SIZE (256 * FCVM_KIB)

bool fcvm_page_is_zero(const uint8_t *bytes, size_t size)
{
	return bytes[0] == 0 && memcmp(bytes, bytes + 1, MIN(size, FCVM_PAGE_SIZE) - 1) == 0;
}

/* The length of the leading pages that are all zeros, or that are all not. */
static size_t run_length(const uint8_t *bytes, size_t size, bool zero)
{
	size_t length = 0;

	while (length < size && fcvm_page_is_zero(bytes + length, size - length) == zero)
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

static int punch_zeros_in(void *fd, const uint8_t *bytes, size_t size, uint64_t offset)
{
	int r = 0;

	for (size_t at = 0, length; at < size && r == 0; at += length) {
		at += run_length(bytes + at, size - at, false);
		length = run_length(bytes + at, size - at, true);
		r = fcvm_punch_hole(*(int *)fd, offset + at, length);
	}
	return r;
}

int fcvm_next_extent(int fd, struct fcvm_extent *extent)
{
	off_t start = lseek(fd, (off_t)extent->end, SEEK_DATA);
	off_t end = start < 0 ? -1 : lseek(fd, start, SEEK_HOLE);

	if (end < 0)
		return errno == ENXIO ? 0 : fcvm_errno();
	extent->start = (uint64_t)start - (uint64_t)start % FCVM_PAGE_SIZE;
	extent->end = roundup((uint64_t)end, FCVM_PAGE_SIZE);
	return 1;
}

static int for_each_chunk_in(int fd, struct fcvm_extent range, fcvm_chunk_handler *handle,
			     void *object)
{
	FCVM_AUTO_FREE uint8_t *chunk = malloc(CHUNK_SIZE);
	struct fcvm_extent data = { .end = range.start };
	int r = chunk ? 0 : -ENOMEM;

	while (chunk && data.end < range.end && (r = fcvm_next_extent(fd, &data)) > 0) {
		uint64_t end = MIN(data.end, range.end);

		for (uint64_t at = data.start; at < end; at += CHUNK_SIZE) {
			size_t size = MIN(CHUNK_SIZE, end - at);

			r = fcvm_pread_all(fd, chunk, size, at) ?: handle(object, chunk, size, at);
			if (r < 0)
				return r;
		}
	}
	return MIN(r, 0);
}

int fcvm_for_each_chunk(int fd, fcvm_chunk_handler *handle, void *object)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return fcvm_errno();
	return for_each_chunk_in(fd, (struct fcvm_extent){ 0, (uint64_t)status.st_size }, handle,
				 object);
}

bool fcvm_memory_files_have_exact_holes(void)
{
	FCVM_AUTO_CLOSE int fd = memfd_create("trial", MFD_CLOEXEC);
	struct fcvm_extent data = { 0 };
	struct stat status;

	/* The trial gets a small page whenever no huge one is free. The block size gives the wish.
	 */
	return fd >= 0 && ftruncate(fd, 8 * FCVM_MIB) == 0 && fstat(fd, &status) == 0 &&
	       status.st_blksize == FCVM_PAGE_SIZE && fcvm_pwrite_all(fd, "x", 1, 0) == 0 &&
	       fcvm_next_extent(fd, &data) > 0 && data.end == FCVM_PAGE_SIZE;
}

struct destination {
	int fd;
	uint64_t shift; /* from an offset in the source; it may wrap round */
};

static int write_chunk(void *object, const uint8_t *bytes, size_t size, uint64_t offset)
{
	const struct destination *to = object;

	return fcvm_write_sparse(to->fd, bytes, size, offset + to->shift);
}

int fcvm_copy_range(int from, struct fcvm_extent range, int to, uint64_t offset)
{
	const struct file_clone_range clone = { from, range.start, range.end - range.start,
						offset };

	if (ioctl(to, FICLONERANGE, &clone) == 0)
		return 0;
	return for_each_chunk_in(from, range, write_chunk,
				 &(struct destination){ to, offset - range.start });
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
	return fcvm_for_each_chunk(from, write_chunk, &(struct destination){ to });
}

int fcvm_copy_sparse_at(int from_dirfd, int to_dirfd, const char *name)
{
	FCVM_AUTO_CLOSE int from = openat(from_dirfd, name, O_RDONLY | O_CLOEXEC);
	FCVM_AUTO_CLOSE int to = from < 0 ? fcvm_errno() : fcvm_create_file(to_dirfd, name);

	return to < 0 ? to : fcvm_copy_sparse(from, to);
}

struct comparison {
	int fd;
	uint8_t *chunk;
};

static int compare_chunk(void *object, const uint8_t *bytes, size_t size, uint64_t offset)
{
	const struct comparison *with = object;

	return fcvm_pread_all(with->fd, with->chunk, size, offset)
		       ?: -(memcmp(with->chunk, bytes, size) != 0);
}

bool fcvm_files_are_equal(int dirfd, const char *one, const char *other)
{
	FCVM_AUTO_CLOSE int first = openat(dirfd, one, O_RDONLY | O_CLOEXEC);
	FCVM_AUTO_CLOSE int second = openat(dirfd, other, O_RDONLY | O_CLOEXEC);
	FCVM_AUTO_FREE uint8_t *chunk = malloc(CHUNK_SIZE);

	return chunk &&
	       fcvm_for_each_chunk(first, compare_chunk, &(struct comparison){ second, chunk }) ==
		       0 &&
	       fcvm_for_each_chunk(second, compare_chunk, &(struct comparison){ first, chunk }) ==
		       0;
}

bool fcvm_can_reflink(int dirfd)
{
	FCVM_AUTO_CLOSE int from = openat(dirfd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	FCVM_AUTO_CLOSE int to = openat(dirfd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	return ioctl(to, FICLONE, from) == 0;
}

int fcvm_punch_zeros(int fd)
{
	return fcvm_for_each_chunk(fd, punch_zeros_in, &fd);
}

int64_t fcvm_allocated_size(int dirfd, const char *name)
{
	struct stat status;

	return fstatat(dirfd, name, &status, 0) < 0 ? 0 : status.st_blocks * 512;
}
