/*
 * Pages that are wanted just after each fork, and are cheaper to deal with together than fault by
 * fault. Those that have been dealt with cause no more faults, so there is no telling when they
 * have stopped being wanted. A full habit therefore forgets a part at each fork, to be learnt
 * again.
 */
#pragma once

#include "core/bits.h"

struct habit {
	uint64_t *pages; /* a bit for each; or NULL, and then it learns nothing */
	uint64_t page_count;
	size_t count, limit;
	unsigned turn;
};

void habit_open(struct habit *habit, uint64_t page_count, size_t limit);
void habit_close(struct habit *habit);

void habit_note(struct habit *habit, uint64_t page, size_t count);
void habit_age(struct habit *habit);

/* Moves `*page` to the next run, and returns its length up to `most`, or 0. */
size_t habit_next_run(const struct habit *habit, uint64_t *page, size_t most);
