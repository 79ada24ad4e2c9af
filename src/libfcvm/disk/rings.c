#include "disk/rings.h"

#include "text/env.h"

static bool open_restricted(struct io_uring *ring, unsigned entries)
{
	struct io_uring_restriction allowed[] = {
		{ IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_READ },
		{ IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_WRITE },
		{ IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_FSYNC },
	};

	if (io_uring_queue_init(entries, ring, IORING_SETUP_R_DISABLED) < 0)
		return false;
	/* liburing 2.3 declares functions for these, and does not export them. */
	if (io_uring_register((unsigned)ring->ring_fd, IORING_REGISTER_RESTRICTIONS, allowed,
			      FCVM_COUNT(allowed)) == 0 &&
	    io_uring_register((unsigned)ring->ring_fd, IORING_REGISTER_ENABLE_RINGS, NULL, 0) == 0)
		return true;
	io_uring_queue_exit(ring);
	return false;
}

void fcvm_rings_open(struct fcvm_rings *rings, size_t count, unsigned entries)
{
	if (fcvm_getenv_flag("FCVM_NO_IO_URING"))
		return;
	for (size_t i = 0; i < count && open_restricted(&rings->items[i], entries); i++)
		rings->is_free[i] = true;
}

struct io_uring *fcvm_rings_take(struct fcvm_rings *rings)
{
	for (size_t i = 0; rings && i < FCVM_MAX_RINGS; i++)
		if (atomic_exchange(&rings->is_free[i], false))
			return &rings->items[i];
	return NULL;
}

void fcvm_rings_give_back(struct fcvm_rings *rings, struct io_uring *ring)
{
	rings->is_free[ring - rings->items] = true;
}

void fcvm_rings_close(struct fcvm_rings *rings)
{
	for (struct io_uring *ring; (ring = fcvm_rings_take(rings));)
		io_uring_queue_exit(ring);
}
