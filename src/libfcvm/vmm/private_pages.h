/* Reading a VMM's memory from outside. */
#pragma once

#include <sys/types.h>

#include "layer/table.h"

/* Files of its directory in /proc, which a confined runner could no longer open. */
struct fcvm_process_memory {
	int maps, pagemap, contents; /* each a descriptor, or why there is none */
};

#define FCVM_PROCESS_MEMORY_INIT                                                                   \
	{                                                                                          \
		-EBADF, -EBADF, -EBADF                                                             \
	}

/* The process must be our descendant, and be running the program that is to be read. */
struct fcvm_process_memory fcvm_process_memory_open(pid_t pid);
void fcvm_process_memory_close(struct fcvm_process_memory *process);

struct fcvm_private_copy {
	uint64_t size; /* of the file that the process has mapped privately */
	int out;
	int *tracker; /* of write_tracker.h, or negative. It is closed if it does not work */
	struct fcvm_table *saved; /* if set, a page that is the same there is left out */
	bool takes_protected;	  /* as after a copy that failed */
};

/*
 * The process is paused, and no read into its memory is under way. Writes the pages that it has
 * changed to the same offsets of `out`. With a tracker, those are protected, and the next copy
 * leaves out the ones that still are.
 */
int fcvm_copy_private_pages(const struct fcvm_process_memory *process,
			    const struct fcvm_private_copy *copy, struct fcvm_error *err);
