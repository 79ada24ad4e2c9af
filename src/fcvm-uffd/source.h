/* The memory that is served, which all of the server's threads share. */
#pragma once

#include <stdatomic.h>
#include <sys/eventfd.h>

#include "memory/memory.h"
#include "working_set.h"

struct source {
	struct fcvm_memory memory;
	struct working_set working_set;

	int bell;	    /* an eventfd that wakes the main thread */
	atomic_int failure; /* once negative, no clone can trust its memory */
};

static inline void source_ring(const struct source *source)
{
	eventfd_write(source->bell, 1);
}

/* Takes the result of a read, and ends the server if that failed. */
static inline int source_check(struct source *source, int result)
{
	if (result < 0) {
		source->failure = result;
		source_ring(source);
	}
	return result;
}
