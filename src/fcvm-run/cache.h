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
};

/* Sets the plan's origin. It may wait for another runner, who is booting the same VM. */
int cache_choose(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err);

/* Makes the pre-start entry that was just taken in `stage` the origin. False if it is not there. */
bool cache_take_up(const struct fcvm_store *store, const struct fcvm_stage *stage,
		   struct plan *plan);

/* Discards the origin, which did not work, for the next best. False if it is no entry. */
bool cache_fall_back(const struct fcvm_store *store, struct plan *plan);

/* True if, until the agent answers, there may be another VMM to start. */
bool cache_may_start_again(const struct plan *plan);
