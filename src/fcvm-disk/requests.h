/* The VMM's reads, writes and flushes. One that fails ends this process, and so the VM. */
#pragma once

#include "cli/served_file.h"
#include "trimmer.h"

struct requests {
	struct fcvm_stack *stack;
	struct trimmer *trimmer;
	int wish_fd;

	/* If so, the file has a page cache of its own, and the kernel reads ahead into that. */
	bool reads_ahead;
	_Atomic uint64_t bytes_cached;

	struct served_file file;
};

int requests_open(struct requests *requests, struct fcvm_error *err);

/* They are answered on other threads from then on. */
int requests_start(struct requests *requests, struct fcvm_error *err);
