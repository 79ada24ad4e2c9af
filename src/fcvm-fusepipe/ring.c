#include "ring.h"

#include <liburing.h>

#include "core/error.h"
#include "text/env.h"

static bool open_restricted(struct io_uring *ring)
{
	struct io_uring_restriction allowed[] = {
		{ IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_READ },
		{ IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_WRITE },
		{ IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_FSYNC },
	};

	if (io_uring_queue_init(1, ring, IORING_SETUP_R_DISABLED) < 0)
		return false;
	/* liburing 2.3 declares functions for these, and does not export them. */
	if (io_uring_register((unsigned)ring->ring_fd, IORING_REGISTER_RESTRICTIONS, allowed,
			      FCVM_COUNT(allowed)) == 0 &&
	    io_uring_register((unsigned)ring->ring_fd, IORING_REGISTER_ENABLE_RINGS, NULL, 0) == 0)
		return true;
	io_uring_queue_exit(ring);
	return false;
}

static struct io_uring *own_ring(void)
{
	static _Thread_local struct io_uring ring;
	static _Thread_local bool has_tried, has_ring;

	if (!has_tried)
		has_ring = !fcvm_getenv_flag("FCVM_NO_IO_URING") && open_restricted(&ring);
	has_tried = true;
	return has_ring ? &ring : NULL;
}

/* For the one entry that has been prepared. It is never left queued, whatever goes wrong. */
static int complete(struct io_uring *ring)
{
	struct io_uring_cqe *outcome;

	while (io_uring_peek_cqe(ring, &outcome) < 0)
		io_uring_submit_and_wait(ring, 1);
	int result = outcome->res;

	io_uring_cqe_seen(ring, outcome);
	return result;
}

static ssize_t transfer_once(bool writes, int fd, struct iovec part, off_t offset, int flags)
{
	struct io_uring *ring = own_ring();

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
	struct io_uring *ring = own_ring();

	if (!ring)
		return (is_for_data ? fdatasync : fsync)(fd) < 0 ? fcvm_errno() : 0;
	io_uring_prep_fsync(io_uring_get_sqe(ring), fd, is_for_data ? IORING_FSYNC_DATASYNC : 0);
	return complete(ring);
}
