/*
 * Many reads or writes of files in one system call. Where io_uring is disabled, or with
 * FCVM_NO_IO_URING set, they are plain calls. All zeros is an empty batch, for one thread.
 */
#pragma once

#include <liburing.h>

#include "core/base.h"

#define FCVM_BATCH_SIZE 64

struct fcvm_transfer {
	int fd;
	bool is_write;
	uint8_t *bytes;
	size_t size;
	uint64_t offset;
};

struct fcvm_batch {
	struct fcvm_transfer transfers[FCVM_BATCH_SIZE];
	size_t count;
	int result;
	bool has_tried_ring, has_ring;
	struct io_uring ring;
};

/* The bytes belong to the batch until it is flushed. */
void fcvm_batch_add(struct fcvm_batch *batch, struct fcvm_transfer transfer);

/* Completes all that was added. Returns the first failure, as fcvm_pread_all() gives them. */
int fcvm_batch_flush(struct fcvm_batch *batch);
void fcvm_batch_close(struct fcvm_batch *batch);

#define FCVM_AUTO_BATCH FCVM_CLEANUP(fcvm_batch_close)
