/*
 * The shared delivery: the memory as a served file. VMMs map it privately, so the kernel asks for
 * each page once and all of them share it.
 */
#pragma once

#include "cli/served_file.h"
#include "source.h"

struct shared {
	struct served_file file;
	pthread_t thread;
	struct source *source;

	/* If set, it is told of each read in place of the working set. */
	void (*note_read)(uint64_t page, size_t count);
};

#define SHARED_INIT                                                                                \
	{                                                                                          \
		.file.mount = -1                                                                   \
	}

int shared_open(struct shared *shared, struct source *source, struct fcvm_error *err);

/* Between those two calls, puts pages into the kernel's cache. Later it could wait for ever. */
int shared_store(const struct shared *shared, uint64_t page, size_t count);

/* If this fails, it has stopped. */
int shared_start(struct shared *shared, struct fcvm_error *err);

/* Returns when nobody has the file any more. Not for a source with a working set. */
void shared_stop(struct shared *shared);
