/*
 * The pages that are touched just after each fork, which are cheaper to handle together than fault
 * by fault. Once handled ahead, a page causes no more faults, so there is no telling when it has
 * gone cold. A full set therefore forgets a part at each fork, and learns that part again.
 */
#pragma once

#include "core/bits.h"

struct hot_pages {
	uint64_t *pages; /* a bit for each; or NULL, and then it learns nothing */
	uint64_t page_count;
	size_t count, limit;
	unsigned turn;
};

void hot_pages_open(struct hot_pages *set, uint64_t page_count, size_t limit);
void hot_pages_close(struct hot_pages *set);

void hot_pages_note(struct hot_pages *set, uint64_t page, size_t count);
void hot_pages_age(struct hot_pages *set);

/* Moves `*page` to the next run, and returns its length up to `most`, or 0. */
size_t hot_pages_next_run(const struct hot_pages *set, uint64_t *page, size_t most);
