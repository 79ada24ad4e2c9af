/* A memory that is served, which several threads share. */
#pragma once

#include <stdatomic.h>
#include <sys/eventfd.h>

#include "layer/table.h"
#include "working_set.h"

struct source {
	struct fcvm_table memory;
	struct working_set *working_set; /* borrowed, or NULL */

	int bell;	    /* an eventfd that wakes the main thread */
	atomic_int failure; /* once negative, no clone can trust its memory */

	/* If set, tells this memory's users of its failure. If not, that ends the server. */
	void (*announce_failure)(void);
};

/* What every source is read with. */
extern struct fcvm_rings source_rings;

static inline void source_ring(const struct source *source)
{
	eventfd_write(source->bell, 1);
}

/* Takes the result of a read, and passes it back. */
static inline int source_check(struct source *source, int result)
{
	if (result >= 0)
		return result;
	source->failure = result;
	if (source->announce_failure)
		source->announce_failure();
	else
		source_ring(source);
	return result;
}

/* Words the failure of a read. */
static inline int source_explain(int failure, struct fcvm_error *err)
{
	if (failure == -EBADMSG)
		return fcvm_fail(err, failure, "a chunk of the snapshot's memory is damaged");
	if (failure == -EOWNERDEAD)
		return fcvm_fail(err, failure,
				 "a VM that it was forked from died before its pages were saved");
	return fcvm_fail_code(err, failure, "read the snapshot's memory");
}
