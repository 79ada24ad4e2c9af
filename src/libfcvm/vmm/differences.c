#include "vmm/differences.h"

#include <string.h>

#include "core/io.h"

/* Both copies of so many stay in the CPU's cache. */
#define STEP_PAGES 32

int fcvm_comparison_open(struct fcvm_comparison *comparison)
{
	comparison->now = malloc(STEP_PAGES * FCVM_PAGE_SIZE);
	comparison->before = malloc(STEP_PAGES * FCVM_PAGE_SIZE);
	return comparison->now && comparison->before ? 0 : -ENOMEM;
}

void fcvm_comparison_close(struct fcvm_comparison *comparison)
{
	free(FCVM_TAKE(comparison->now));
	free(FCVM_TAKE(comparison->before));
}

static bool differs(const struct fcvm_comparison *comparison, uint64_t first, size_t index)
{
	const struct fcvm_table *saved = comparison->saved;
	size_t at = index * FCVM_PAGE_SIZE;

	return !saved ||
	       (!comparison->is_whole &&
		saved->sources[first + index].kind == FCVM_SOURCE_ABSENT) ||
	       memcmp(comparison->now + at, comparison->before + at, FCVM_PAGE_SIZE) != 0;
}

static int copy_step(const struct fcvm_comparison *comparison, uint64_t page, size_t count)
{
	struct fcvm_batch batch = { 0 };

	if (comparison->saved)
		fcvm_table_read(comparison->saved, &batch, page, count, comparison->before);
	int r = fcvm_batch_flush(&batch)
			?: fcvm_pread_all(comparison->memory, comparison->now,
					  count * FCVM_PAGE_SIZE,
					  comparison->address + page * FCVM_PAGE_SIZE);

	for (size_t first = 0, end = 0; first < count && r == 0; first = ++end) {
		while (end < count && differs(comparison, page, end))
			end++;
		r = fcvm_pwrite_all(comparison->out, comparison->now + first * FCVM_PAGE_SIZE,
				    (end - first) * FCVM_PAGE_SIZE,
				    (page + first) * FCVM_PAGE_SIZE);
	}
	return r;
}

int fcvm_copy_differences(const struct fcvm_comparison *comparison, uint64_t page, size_t count)
{
	int r = 0;

	for (size_t done = 0; done < count && r == 0; done += STEP_PAGES)
		r = copy_step(comparison, page + done, MIN(STEP_PAGES, count - done));
	return r;
}

/* A balloon makes holes where there was data. */
static int copy_hole(const struct fcvm_comparison *comparison, uint64_t page, uint64_t end)
{
	int r = 0;

	for (size_t length; page < end && r == 0; page += length) {
		length = fcvm_table_run(comparison->saved, page, end - page);
		if (fcvm_table_has_data(comparison->saved, page))
			r = fcvm_copy_differences(comparison, page, length);
	}
	return r;
}

static int copy_extents(const struct fcvm_comparison *comparison)
{
	struct fcvm_extent data = { 0 };

	for (uint64_t page = 0;; page = data.end / FCVM_PAGE_SIZE) {
		int r = fcvm_next_extent(comparison->memory, &data);
		if (r <= 0)
			return r ?: copy_hole(comparison, page, comparison->saved->page_count);
		uint64_t first = data.start / FCVM_PAGE_SIZE;

		r = copy_hole(comparison, page, first)
			    ?: fcvm_copy_differences(comparison, first,
						     data.end / FCVM_PAGE_SIZE - first);
		if (r < 0)
			return r;
	}
}

int fcvm_copy_file_differences(int memory, struct fcvm_table *saved, int out,
			       struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_comparison_close)
	struct fcvm_comparison comparison = { memory, 0, out, saved, .is_whole = true };

	int r = fcvm_comparison_open(&comparison) ?: copy_extents(&comparison);

	return r < 0 ? fcvm_fail_code(err, r, "copy the guest's memory") : 0;
}
