/*
 * The pages that a clone touches first, in that order. The first clone's are recorded, and are
 * fetched ahead for the others. It is only a hint, so nothing here can fail a clone.
 */
#pragma once

#include <pthread.h>

#include "core/buffer.h"

struct page_run {
	uint32_t first, count;
};

struct working_set {
	int dirfd; /* borrowed: where it is kept, or negative */
	int draft; /* a file there with no name, made before the server is confined */
	char name[32];

	pthread_mutex_t lock;
	struct fcvm_buffer runs; /* which never change once it is known */
	bool is_known;
	int64_t deadline_ms; /* of the recording, or FCVM_NEVER */
	size_t pages_noted;
};

/* Takes in the one that was kept for this delivery, if there is a sound one. */
void working_set_open(struct working_set *set, int dirfd, const char *delivery,
		      uint64_t page_count);

/* NULL until it is known. */
const struct page_run *working_set_runs(struct working_set *set, size_t *ret_count);

/* True if it is neither known nor being recorded, and so the caller is now to record it. */
bool working_set_begin(struct working_set *set);

/* False once the recording is over. */
bool working_set_note(struct working_set *set, uint64_t page, size_t count);

/* Ends the recording, if there is one. */
void working_set_end(struct working_set *set);

/* Does so if its time is up, and returns when that will be. */
int64_t working_set_expire(struct working_set *set);
