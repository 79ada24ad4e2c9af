#include "ring.h"

#include "core/error.h"
#include "disk/rings.h"

/* On most file systems a ring hands each write to a thread, which costs more than a small one. */
#define SMALL_WRITE_SIZE (16 * FCVM_KIB)

static struct fcvm_rings rings;

void ring_prepare(void)
{
	fcvm_rings_open(&rings, FCVM_MAX_RINGS, 1);
}

/* For the one entry that has been prepared. It is never left queued, whatever goes wrong. */
static int complete(struct io_uring *ring)
{
	struct io_uring_cqe *outcome;

	while (io_uring_peek_cqe(ring, &outcome) < 0)
		io_uring_submit_and_wait(ring, 1);
	int result = outcome->res;

	io_uring_cqe_seen(ring, outcome);
	fcvm_rings_give_back(&rings, ring);
	return result;
}

static ssize_t transfer_once(bool writes, int fd, struct iovec part, off_t offset, int flags)
{
	bool is_small_write = writes && part.iov_len <= SMALL_WRITE_SIZE;
	struct io_uring *ring = is_small_write ? NULL : fcvm_rings_take(&rings);

	if (ring) {
		struct io_uring_sqe *entry = io_uring_get_sqe(ring);

		io_uring_prep_rw(writes ? IORING_OP_WRITE : IORING_OP_READ, entry, fd,
				 part.iov_base, (unsigned)part.iov_len, (uint64_t)offset);
		entry->rw_flags = flags;
		return complete(ring);
	}
	ssize_t count = (writes ? pwritev2 : preadv2)(fd, &part, 1, offset, flags);

	return count < 0 ? fcvm_errno() : count;
}

static ssize_t transfer(bool writes, int fd, char *bytes, size_t size, off_t offset, int flags)
{
	size_t done = 0;

	/* To both calls, -1 means the descriptor's own position. */
	if (offset < 0)
		return -EINVAL;
	while (done < size) {
		ssize_t count =
			transfer_once(writes, fd, (struct iovec){ bytes + done, size - done },
				      offset + (off_t)done, flags);

		/* The client takes a short read for the file's end. */
		if (count < 0 && (done == 0 || !writes))
			return count;
		if (count <= 0)
			break;
		done += (size_t)count;
	}
	return (ssize_t)done;
}

ssize_t ring_read(int fd, void *bytes, size_t size, off_t offset)
{
	return transfer(false, fd, bytes, size, offset, 0);
}

ssize_t ring_write(int fd, const void *bytes, size_t size, off_t offset, bool appends)
{
	return transfer(true, fd, (char *)bytes, size, offset, appends ? RWF_APPEND : 0);
}

int ring_sync(int fd, bool is_for_data)
{
	struct io_uring *ring = fcvm_rings_take(&rings);

	if (!ring)
		return (is_for_data ? fdatasync : fsync)(fd) < 0 ? fcvm_errno() : 0;
	io_uring_prep_fsync(io_uring_get_sqe(ring), fd, is_for_data ? IORING_FSYNC_DATASYNC : 0);
	return complete(ring);
}
