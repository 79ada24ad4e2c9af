/* The cache of snapshots, as one run sees it: which entry to start from, and which to add. */
#pragma once

#include "plan/plan.h"
#include "store/cache.h"

struct cache {
	struct plan *plan; /* whose origin it chooses */
	bool is_used;
	int64_t limit;
	struct fcvm_cache_key prestart, startup; /* the second is empty if it cannot have one */

	/* Whether this VM is still to be saved as each. */
	bool takes_prestart, takes_startup;
	int claim; /* while it is open, other runs of the same VM wait for this one's entry */
	struct fcvm_stage entry; /* that is being made */

	/* Only a restored VM can be forkable, so one that cannot use the cache is saved for itself.
	 */
	bool keeps_prestart_private;

	/* The directories of entries that did not work for this run. A new one takes their place.
	 */
	int suspect_prestart, suspect_startup;
};

#define CACHE_INIT                                                                                 \
	{                                                                                          \
		.claim = -1, .entry.fd = -1, .suspect_prestart = -1, .suspect_startup = -1         \
	}

/* Sets the origin of a plan that would boot. It may wait for another runner that boots the same
 * VM. */
int cache_open(struct cache *cache, struct plan *plan, struct fcvm_error *err);

/*
 * Leaves the origin, which has failed with `code`, for the next best. False if it is no entry. It
 * is removed only if it is damaged or out of date.
 */
bool cache_fall_back(struct cache *cache, int code);

/* True if, until the agent answers, there may be another VMM to start. */
bool cache_may_start_again(const struct cache *cache);

/* Returns a descriptor of the directory of a new entry, for the VM to be saved in. */
int cache_begin_entry(struct cache *cache, struct fcvm_error *err);

/*
 * Each takes the result of that save, with its message in `err`. A VM does without an entry that
 * cannot be made. After the first has returned true, the new entry is the origin. A private one
 * lasts only until cache_end_entry(), by when the VM must have been started from it.
 */
bool cache_take_prestart(struct cache *cache, int result, struct fcvm_error *err);
void cache_take_startup(struct cache *cache, int result, struct fcvm_error *err);
void cache_end_entry(struct cache *cache);

void cache_close(struct cache *cache);
