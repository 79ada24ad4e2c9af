#include "disk/batch.h"

#include "core/io.h"

static int do_plainly(const struct fcvm_transfer *transfer, size_t done)
{
	uint8_t *rest = transfer->bytes + done;

	return transfer->is_write ? fcvm_pwrite_all(transfer->fd, rest, transfer->size - done,
						    transfer->offset + done)
				  : fcvm_pread_all(transfer->fd, rest, transfer->size - done,
						   transfer->offset + done);
}

/* Notes how much of each transfer the ring did. Plain calls do the rest, or name its failure. */
static void use_ring(struct fcvm_batch *batch, struct io_uring *ring, size_t done[FCVM_BATCH_SIZE])
{
	struct io_uring_cqe *outcome;

	for (size_t i = 0; i < batch->count; i++) {
		const struct fcvm_transfer *transfer = &batch->transfers[i];
		struct io_uring_sqe *request = io_uring_get_sqe(ring);

		io_uring_prep_rw(transfer->is_write ? IORING_OP_WRITE : IORING_OP_READ, request,
				 transfer->fd, transfer->bytes, (unsigned)transfer->size,
				 transfer->offset);
		io_uring_sqe_set_data64(request, i);
	}
	int submitted = io_uring_submit(ring);

	for (int waiting = submitted; waiting > 0;) {
		if (io_uring_wait_cqe(ring, &outcome) < 0)
			continue;
		done[io_uring_cqe_get_data64(outcome)] = (size_t)MAX(outcome->res, 0);
		io_uring_cqe_seen(ring, outcome);
		waiting--;
	}
	/* What is still queued must never run, since its bytes are about to be used again. */
	if (submitted != (int)batch->count)
		io_uring_queue_exit(ring);
	else
		fcvm_rings_give_back(batch->rings, ring);
}

static void perform(struct fcvm_batch *batch)
{
	struct io_uring *ring = batch->count > 1 ? fcvm_rings_take(batch->rings) : NULL;
	size_t done[FCVM_BATCH_SIZE] = { 0 };

	if (ring)
		use_ring(batch, ring, done);
	for (size_t i = 0; i < batch->count && batch->result == 0; i++)
		batch->result = do_plainly(&batch->transfers[i], done[i]);
	batch->count = 0;
}

void fcvm_batch_add(struct fcvm_batch *batch, struct fcvm_transfer transfer)
{
	if (batch->count == FCVM_BATCH_SIZE)
		perform(batch);
	batch->transfers[batch->count++] = transfer;
}

int fcvm_batch_flush(struct fcvm_batch *batch)
{
	perform(batch);
	int r = batch->result;

	batch->result = 0;
	return r;
}
