/* Requests that wait for a lock. Each has a thread of its own, so none holds up the others. */
#pragma once

#include <fcntl.h>

#include "core/base.h"

#define MAX_WAITERS 4096

struct waiter {
	uint64_t unique;
	int fd;		    /* a copy that it owns */
	int operation;	    /* of flock(2), or 0 for a range */
	struct flock range; /* for an open file description */

	/* Called on its thread, with 0 or a negative errno. It frees the waiter. */
	void (*finish)(struct waiter *waiter, int result);

	struct waiter *next;
	pthread_t thread;
	bool is_cancelled;
};

/* One try, which fails with -EAGAIN unless it `waits`. */
int waiter_try(const struct waiter *waiter, bool waits);

int waiters_add(struct waiter *waiter);

/* Makes the request finish with -EINTR, if it is waiting. */
void waiters_interrupt(uint64_t unique);
