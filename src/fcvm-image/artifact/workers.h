/* A fetcher's threads, which carry out what the schedule gives them and try again after a pause. */
#pragma once

#include "fcvm-image/remote.h"
#include "schedule.h"

struct workers {
	struct remote *remote;
	int bell; /* an eventfd, which rings when a waiter may have its answer */

	pthread_mutex_t lock; /* for the rest, and the parts' statuses */
	pthread_cond_t work;
	struct schedule schedule;
	size_t source;	    /* the registry or mirror that is being asked */
	int64_t arrived_ms; /* when the last chunk did */

	/* The last failure, until a chunk arrives. */
	int failure;
	struct fcvm_error error;
	bool is_lasting; /* every source has refused, or the store cannot be written to */
	int64_t pause_ms, retry_ms;

	/* A file that cannot be sealed, which is for good. */
	int seal_failure;
	struct fcvm_error seal_error;
};

/* They last as long as the process. */
int workers_start(struct workers *workers, struct transfer *transfer, struct remote *remote,
		  struct fcvm_error *err);
