#include "memory/live.h"

/* The VM's faults get their turn after so many. */
#define STEP_PAGES 512

int fcvm_live_open(struct fcvm_live *live, struct fcvm_table *table, struct fcvm_table *origin,
		   const struct fcvm_page_owner *owner, struct fcvm_error *err)
{
	*live = (struct fcvm_live){ table, owner, FCVM_FAIR_MUTEX_INIT,
				    fcvm_bits_new(origin->page_count),
				    fcvm_bits_new(origin->page_count) };
	int r = live->present && live->writable ? fcvm_table_init_like(table, origin, err)
						: fcvm_fail_memory(err);
	if (r == 0)
		fcvm_pool_assign(table->pool, table->sources, origin->sources, table->page_count);
	return r;
}

static size_t step_at(const struct fcvm_live *live, uint64_t page)
{
	return MIN(STEP_PAGES, live->table->page_count - page);
}

void fcvm_live_close(struct fcvm_live *live)
{
	if (!live->table)
		return;
	for (uint64_t page = 0; live->table->sources && page < live->table->page_count;
	     page += STEP_PAGES)
		fcvm_live_claim(live, page, step_at(live, page));
	fcvm_table_close(FCVM_TAKE(live->table));
	free(FCVM_TAKE(live->present));
	free(FCVM_TAKE(live->writable));
}

void fcvm_live_claim(struct fcvm_live *live, uint64_t page, size_t count)
{
	fcvm_pool_unshare(live->table->pool, live->owner, live->table->sources + page, page, count);
	fcvm_bits_set(live->present, page, count, true);
	fcvm_bits_set(live->writable, page, count, true);
}

/* Shares the writable pages of a span, and brings `point` up to date for those if it is given. */
static int share(struct fcvm_live *live, uint64_t page, uint64_t end, struct fcvm_table *point,
		 struct fcvm_error *err)
{
	struct fcvm_table *table = live->table;

	while ((page = fcvm_bits_find(live->writable, page, end, true)) < end) {
		size_t count = fcvm_bits_find(live->writable, page, end, false) - page;

		int r = live->owner->protect(live->owner, page, count)
				?: fcvm_pool_share(table->pool, live->owner, table->sources + page,
						   count);
		if (r < 0)
			return fcvm_fail_code(err, r, "protect the VM's memory");
		fcvm_bits_set(live->writable, page, count, false);
		if (point)
			fcvm_pool_assign(table->pool, point->sources + page, table->sources + page,
					 count);
	}
	return 0;
}

static int begin_step(struct fcvm_live *live, uint64_t page, const uint64_t *spared,
		      struct fcvm_table *point, struct fcvm_error *err)
{
	FCVM_LOCK_FAIRLY(&live->lock);
	uint64_t end = page + step_at(live, page);
	int r = 0;

	for (uint64_t from = page, to; from < end && r == 0; from = to + 1) {
		to = spared ? fcvm_bits_find(spared, from, end, true) : end;
		r = share(live, from, to, NULL, err);
	}
	fcvm_pool_assign(point->pool, point->sources + page, live->table->sources + page,
			 end - page);
	return r;
}

int fcvm_live_begin_point(struct fcvm_live *live, const uint64_t *spared, struct fcvm_table *point,
			  struct fcvm_error *err)
{
	int r = fcvm_table_init_like(point, live->table, err);

	for (uint64_t page = 0; page < live->table->page_count && r == 0; page += STEP_PAGES)
		r = begin_step(live, page, spared, point, err);
	return r;
}

int fcvm_live_fix_point(struct fcvm_live *live, struct fcvm_table *point, struct fcvm_error *err)
{
	FCVM_LOCK_FAIRLY(&live->lock);

	return share(live, 0, live->table->page_count, point, err);
}

int fcvm_live_save_shared(struct fcvm_live *live)
{
	struct fcvm_table *table = live->table;
	int failure = 0;

	for (uint64_t page = 0; page < table->page_count; page += STEP_PAGES) {
		FCVM_LOCK_FAIRLY(&live->lock);
		int r = fcvm_pool_save(table->pool, live->owner, table->sources + page, page,
				       step_at(live, page));

		failure = failure ?: r;
	}
	return failure;
}
