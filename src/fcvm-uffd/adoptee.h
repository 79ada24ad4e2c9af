/* A VM of a family that has its memory through userfaultfd, and so can be forked by protection. */
#pragma once

#include "guard.h"
#include "point.h"

struct adoptee {
	struct source source;
	struct guard guard;
	int listener;
	int socket; /* under the guard's lock */
	pthread_t thread;

	atomic_bool is_stuck;
	struct fcvm_error why; /* if it is */
};

/* Takes `*listener`, and serves the first VMM that connects to it. */
int adoptee_start(struct point *origin, int *listener, struct adoptee **ret_vm,
		  struct fcvm_error *err);

/* Fails, and says why, if the VM cannot be served. */
int adoptee_failure(const struct adoptee *vm, struct fcvm_error *err);

/* What it has lent and cannot be saved any more is lost. */
void adoptee_end(struct adoptee *vm);
