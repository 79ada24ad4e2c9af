/* Choosing a cached snapshot to start from. */
#pragma once

#include "store/cache.h"

struct plan;

struct cache_plan {
	bool is_used;
	int64_t limit;
	struct fcvm_cache_key prestart, startup; /* the second is empty if it cannot have one */

	/* Whether this VM is still to be saved as each. */
	bool takes_prestart, takes_startup;
	int claim;

	/* Only a restored VM can be forkable, so one that cannot use the cache is saved all the
	 * same. */
	bool keeps_prestart_private;

	/* The directories of entries that did not work for this run. A new one takes their place.
	 */
	int suspect_prestart, suspect_startup;
};

#define CACHE_PLAN_INIT                                                                            \
	{                                                                                          \
		.claim = -1, .suspect_prestart = -1, .suspect_startup = -1                         \
	}

/* Sets the plan's origin. It may wait for another runner, who is booting the same VM. */
int cache_choose(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err);

/* Makes the pre-start entry that was just taken in `stage` the origin. False if it is not there. */
bool cache_take_up(const struct fcvm_store *store, const struct fcvm_stage *stage,
		   struct plan *plan);

/*
 * Leaves the origin, which has failed with `code`, for the next best. False if it is no entry. It
 * is removed only if it is damaged or out of date.
 */
bool cache_fall_back(const struct fcvm_store *store, struct plan *plan, int code);

/* Makes an entry of what has been saved in `stage`. */
int cache_publish(struct plan *plan, struct fcvm_stage *stage, bool is_startup,
		  struct fcvm_error *err);

/* Tells the user if the workload is not a fresh one. */
void cache_announce(const struct plan *plan);

/* True if, until the agent answers, there may be another VMM to start. */
bool cache_may_start_again(const struct plan *plan);

void cache_close(struct cache_plan *cache);
