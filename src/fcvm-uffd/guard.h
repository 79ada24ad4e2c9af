/*
 * A VM whose pages are protected from writing through its userfaultfd, so that it can lend them to
 * its forks. Firecracker registers its memory only for missing pages, but whoever has the
 * descriptor may register it again.
 */
#pragma once

#include "habit.h"
#include "handshake.h"
#include "memory/live.h"

struct guard {
	struct fcvm_lender lender; /* first, as its functions are given only this */
	struct fcvm_live live;

	/* Under the lock of `live`, and unchanged once a page has been lent. */
	struct layout layout;
	int uffd;

	int memory; /* the VMM's /proc/PID/mem; set before the first point, and then unchanged */

	/* The rest is under that lock too. */
	struct habit writes;
	bool was_just_forked;
	struct fcvm_error obstacle; /* why it cannot be forked, if it cannot */
};

/* `table` is the one that its faults are served from. */
int guard_open(struct guard *guard, struct fcvm_memory *table, struct fcvm_memory *origin,
	       struct fcvm_error *err);
void guard_close(struct guard *guard);

/* For the thread that makes fork points. Takes `*memory`, unless it has one already. */
int guard_begin_point(struct guard *guard, int *memory, struct fcvm_memory *point,
		      struct fcvm_error *err);
int guard_fix_point(struct guard *guard, struct fcvm_memory *point, struct fcvm_error *err);

/* For the thread that serves the faults, which must hold the lock for the last two. */
void guard_attach(struct guard *guard, const struct layout *layout, int uffd);
int guard_allow_write(struct guard *guard, uint64_t page);
void guard_note_removal(struct guard *guard, uint64_t page, size_t count);
