/* A VM of a family that has its memory through userfaultfd, and so can be forked by protection. */
#pragma once

#include "point.h"
#include "protection.h"

struct forkable {
	struct source source;
	struct protection protection;
	int listener;
	int socket; /* under the protection's lock */
	pthread_t thread;

	atomic_bool is_stuck;
	struct fcvm_error why; /* if it is */
};

/* Takes `*listener`, and serves the first VMM that connects to it. */
int forkable_start(struct point *origin, int *listener, struct forkable **ret_vm,
		   struct fcvm_error *err);

/* Fails, and says why, if the VM cannot be served. */
int forkable_failure(const struct forkable *vm, struct fcvm_error *err);

/* Pages that its forks share with it are saved first. Those that cannot be are lost. */
void forkable_end(struct forkable *vm);
