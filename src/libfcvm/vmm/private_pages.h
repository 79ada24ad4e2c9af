/* Reading a VMM's memory from outside. */
#pragma once

#include <sys/types.h>

#include "core/error.h"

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

/*
 * The process is paused, and has a file of `size` bytes mapped privately. Writes the pages that it
 * has changed to the same offsets of `out`.
 */
int fcvm_copy_private_pages(const struct fcvm_process_memory *process, uint64_t size, int out,
			    struct fcvm_error *err);
