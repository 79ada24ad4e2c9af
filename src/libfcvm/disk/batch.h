/* Many reads or writes of files in one system call. All zeros is an empty batch, for one thread. */
#pragma once

#include "disk/rings.h"

#define FCVM_BATCH_SIZE 64

struct fcvm_transfer {
	int fd;
	bool is_write;
	uint8_t *bytes;
	size_t size;
	uint64_t offset;
};

struct fcvm_batch {
	struct fcvm_rings *rings; /* of FCVM_BATCH_SIZE entries; if NULL, it makes plain calls */
	struct fcvm_transfer transfers[FCVM_BATCH_SIZE];
	size_t count;
	int result;
};

/* The bytes belong to the batch until it is flushed. */
void fcvm_batch_add(struct fcvm_batch *batch, struct fcvm_transfer transfer);

/* Completes all that was added. Returns the first failure, as fcvm_pread_all() gives them. */
int fcvm_batch_flush(struct fcvm_batch *batch);
