#include "hot_pages.h"

/* It forgets one word of bits in so many. */
#define TURNS 8

void hot_pages_open(struct hot_pages *set, uint64_t page_count, size_t limit)
{
	*set = (struct hot_pages){ fcvm_bits_new(page_count), page_count, .limit = limit };
	if (!set->pages)
		*set = (struct hot_pages){ 0 };
}

void hot_pages_close(struct hot_pages *set)
{
	free(FCVM_TAKE(set->pages));
}

void hot_pages_note(struct hot_pages *set, uint64_t page, size_t count)
{
	for (uint64_t end = page + count; page < end && set->count < set->limit; page++) {
		set->count += !fcvm_bit(set->pages, page);
		fcvm_bits_set(set->pages, page, 1, true);
	}
}

void hot_pages_age(struct hot_pages *set)
{
	if (set->count < set->limit)
		return;
	for (uint64_t i = set->turn++ % TURNS; i * FCVM_WORD_BITS < set->page_count; i += TURNS) {
		set->count -= (size_t)__builtin_popcountll(set->pages[i]);
		set->pages[i] = 0;
	}
}

size_t hot_pages_next_run(const struct hot_pages *set, uint64_t *page, size_t most)
{
	*page = fcvm_bits_find(set->pages, *page, set->page_count, true);
	return fcvm_bits_find(set->pages, *page, MIN(*page + most, set->page_count), false) - *page;
}
