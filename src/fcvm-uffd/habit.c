#include "habit.h"

/* It forgets one word of bits in so many. */
#define TURNS 8

void habit_open(struct habit *habit, uint64_t page_count, size_t limit)
{
	*habit = (struct habit){ fcvm_bits_new(page_count), page_count, .limit = limit };
	if (!habit->pages)
		*habit = (struct habit){ 0 };
}

void habit_close(struct habit *habit)
{
	free(FCVM_TAKE(habit->pages));
}

void habit_note(struct habit *habit, uint64_t page, size_t count)
{
	for (uint64_t end = page + count; page < end && habit->count < habit->limit; page++) {
		habit->count += !fcvm_bit(habit->pages, page);
		fcvm_bits_set(habit->pages, page, 1, true);
	}
}

void habit_age(struct habit *habit)
{
	if (habit->count < habit->limit)
		return;
	for (uint64_t i = habit->turn++ % TURNS; i * FCVM_WORD_BITS < habit->page_count;
	     i += TURNS) {
		habit->count -= (size_t)__builtin_popcountll(habit->pages[i]);
		habit->pages[i] = 0;
	}
}

size_t habit_next_run(const struct habit *habit, uint64_t *page, size_t most)
{
	*page = fcvm_bits_find(habit->pages, *page, habit->page_count, true);
	return fcvm_bits_find(habit->pages, *page, MIN(*page + most, habit->page_count), false) -
	       *page;
}
