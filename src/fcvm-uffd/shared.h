/*
 * The shared delivery: the memory as the one file of a FUSE mount that is in no directory. VMMs map
 * it privately, so the kernel asks for each page once and all of them share it.
 */
#pragma once

#include "source.h"

struct fuse_session;

struct shared {
	int mount; /* a path descriptor of the file */
	struct fuse_session *session;
	pthread_t thread;
};

#define SHARED_INIT                                                                                \
	{                                                                                          \
		.mount = -1                                                                        \
	}

/* Call once, before there are other threads. It enters a user namespace if mounting takes one. */
void shared_prepare(void);

int shared_start(struct shared *shared, struct source *source, struct fcvm_error *err);

/* Returns when nobody has the file any more. Not for a source with a working set. */
void shared_stop(struct shared *shared);
