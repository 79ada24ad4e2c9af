/*
 * From a plan to a workload that runs. That may take several VMMs: one that boots is saved for the
 * cache and replaced by a restore of that, and an entry that does not work is passed over.
 */
#pragma once

#include "cache.h"
#include "saver.h"

struct start {
	struct plan *plan;
	struct cache *cache;
	struct timeline *timeline;
	struct record *record;
	struct machine *machine;
	struct container *container;
	struct saver *saver;
	struct membership *membership;

	int64_t deadline_ms;
	bool has_begun; /* the guest has been told of this run, so there is no starting again */
	bool is_confined;
	bool awaits_timeline;
	struct fcvm_error cache_warning; /* for when another way to start has worked */
};

/* Starts a VMM, in place of any earlier one. */
int start_machine(struct start *start, struct fcvm_error *err);

/* True if the cache may be to blame for a failure, and there is now another origin to start from.
 */
bool start_can_fall_back(struct start *start, int code, const struct fcvm_error *why);

/* For when the agent of a new VMM has answered. */
void start_greet(struct start *start);
void start_receive(struct start *start, const struct fcvm_frame *frame);

/* Lets a container that is held run. */
void start_release(struct start *start);

/* The same for a member of a pool, whose plan has taken its claim. */
void start_claim(struct start *start);

/* Takes the result of the save for the pre-start entry. */
int start_take_prestart(struct start *start, struct save_result *result, struct fcvm_error *err);

/* Returns 1 once the workload runs. Fails with -ETIMEDOUT if the guest is late. */
int start_advance(struct start *start, struct fcvm_error *err);

/* When the loop must wake next. */
int64_t start_deadline(const struct start *start);
