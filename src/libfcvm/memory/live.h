/*
 * The table of a running VM whose pages can be protected from writing, and its fork points.
 *
 * A page is missing from the VM, and the table says where to get it; or it is writable there, and
 * in no table; or it is protected, and shared. A fork shares what is writable and copies the table.
 * All of that is done while the VM runs, and then again, in its pause, for what it has written
 * since.
 *
 * One thread may serve the VM's faults while another makes fork points, one at a time.
 */
#pragma once

#include "core/bits.h"
#include "memory/pool.h"

struct fcvm_live {
	struct fcvm_table *table;
	const struct fcvm_page_owner *owner;

	/* Hold it from reading the table for a fault until the pages have been claimed. */
	struct fcvm_fair_mutex lock;
	uint64_t *present, *writable; /* a bit for each page */
};

/* Makes `table` a copy of `origin`. It is the caller's, but closes with `live`. */
int fcvm_live_open(struct fcvm_live *live, struct fcvm_table *table, struct fcvm_table *origin,
		   const struct fcvm_page_owner *owner, struct fcvm_error *err);

/* Saves what others need, if the VM can still be read. */
void fcvm_live_close(struct fcvm_live *live);

/* With the lock held: the VM has been given these pages, or is about to have them unprotected. */
void fcvm_live_claim(struct fcvm_live *live, uint64_t page, size_t count);

static inline bool fcvm_live_is_shared(const struct fcvm_live *live, uint64_t page)
{
	return fcvm_bit(live->present, page) && !fcvm_bit(live->writable, page);
}

/*
 * Fills in a zeroed `point`, which the caller closes even on failure. The VM may be running. The
 * bits of `spared`, which is NULL or under the lock, are pages that it would only write to again.
 */
int fcvm_live_begin_point(struct fcvm_live *live, const uint64_t *spared, struct fcvm_table *point,
			  struct fcvm_error *err);

/* Makes `point` what the VM holds now. The VM must be paused. */
int fcvm_live_fix_point(struct fcvm_live *live, struct fcvm_table *point, struct fcvm_error *err);

/* Saves all pages that it shares with forks, so that it may end. */
int fcvm_live_save_shared(struct fcvm_live *live);
