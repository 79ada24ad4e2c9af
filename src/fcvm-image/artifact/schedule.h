/*
 * What a fetcher asks for next: first what a guest waits for, then the working set, and the rest
 * when it is in nobody's way. It does no input or output, and its user holds one lock for it and
 * for the parts' statuses.
 */
#pragma once

#include "download.h"

/* Of these, few take what nobody waits for, so a guest never queues behind that. */
#define WORKER_COUNT 8

/* Someone who waits: for a range of a part, for all of a part, or with no part for everything. */
struct waiter {
	struct waiter *next;
	int socket;
	struct part *part;
	struct fcvm_extent range; /* empty for all */
	int64_t since_ms;
};

enum job_kind {
	JOB_URGENT,
	JOB_EARLY,
	JOB_FILL,
	JOB_SEAL,
	JOB_KINDS,
};

struct job {
	enum job_kind kind;
	struct chunk_run run;
};

struct schedule {
	struct transfer *transfer;
	struct waiter *waiters;
	int64_t began_ms, asked_ms; /* the second is when a guest last asked for anything */

	size_t running[JOB_KINDS];
	struct part_progress *progress; /* for each part */
};

int schedule_init(struct schedule *schedule, struct transfer *transfer, int64_t now_ms);
void schedule_free(struct schedule *schedule);

/* Claims the next job, if there is one to do now. */
bool schedule_take(struct schedule *schedule, int64_t now_ms, struct job *ret_job);

/* What it has not brought is missing again. A part's sealing is tried only once. */
void schedule_finish(struct schedule *schedule, const struct job *job);

enum outlook {
	OUTLOOK_READY,
	OUTLOOK_SEALING, /* all its chunks are there */
	OUTLOOK_FETCHING,
	OUTLOOK_DAMAGED, /* it can never be ready */
};

/* For the last, `*ret_damaged` is the part. */
enum outlook schedule_outlook(const struct schedule *schedule, const struct waiter *waiter,
			      const struct part **ret_damaged);
