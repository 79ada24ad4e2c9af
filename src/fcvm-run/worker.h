/* A thread for one task that may block, so that the loop does not. */
#pragma once

#include <pthread.h>

#include "core/error.h"
#include "core/loop.h"

/* `interrupt_fd` becomes readable if the result is no longer wanted. */
typedef int worker_task(void *object, int interrupt_fd, struct fcvm_error *err);

/* All zeros is one that has no task. */
struct worker {
	bool is_busy; /* from its start until it is joined */
	bool is_done;
	pthread_t thread;
	int own_end, threads_end; /* of a socket pair, which each shuts down to tell the other */

	worker_task *task;
	void *object;
	int result;
	struct fcvm_error error;
};

/* Until the worker is joined, `object` and all that the task reaches from it are the thread's. */
int worker_start(struct worker *worker, worker_task *task, void *object, struct fcvm_error *err);

/* Has the loop set `is_done`. */
void worker_watch(struct worker *worker, struct fcvm_loop *loop);

/* Interrupts the task unless it is done, waits for it, and returns its result. */
int worker_join(struct worker *worker, struct fcvm_error *err);
