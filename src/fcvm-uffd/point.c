#include "point.h"

#include "core/clock.h"
#include "family.h"
#include "layer/pack.h"
#include "member.h"

#define STORE_PAGES 24

int point_new(struct point **ret_point, struct fcvm_error *err)
{
	struct point *point = malloc(sizeof(*point));

	if (!point)
		return fcvm_fail_memory(err);
	*point = (struct point){
		.source = { .bell = family.root->bell,
			    .announce_failure = members_announce_failures },
		.users = 1,
		.working_set = &family.working_set,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.released = PTHREAD_COND_INITIALIZER,
		.shared = SHARED_INIT,
	};
	*ret_point = point;
	return 0;
}

int point_of_root(struct point **ret_point, struct fcvm_error *err)
{
	struct fcvm_table *root = &family.root->memory;

	int r = point_new(ret_point, err);
	if (r < 0)
		return r;
	struct fcvm_table *memory = &(*ret_point)->source.memory;

	(*ret_point)->working_set = family.root->working_set;
	r = fcvm_table_init_like(memory, root, err);
	if (r == 0)
		fcvm_pool_assign(&family.pool, memory->sources, root->sources, root->page_count);
	return r;
}

static size_t drop_user(struct point *point)
{
	FCVM_LOCK(&point->lock);

	pthread_cond_broadcast(&point->released);
	return --point->users;
}

void point_release(struct point *point)
{
	if (!point || drop_user(point) > 0)
		return;
	shared_stop(&point->shared);
	fcvm_table_close(&point->source.memory);
	free(point);
}

int point_await_desertion(struct point *point, int64_t deadline_ms)
{
	const struct timespec deadline = { deadline_ms / 1000,
					   deadline_ms % 1000 * FCVM_NS_PER_MS };
	FCVM_LOCK(&point->lock);
	int r = 0;

	while (point->users > 1 && r == 0)
		r = -pthread_cond_clockwait(&point->released, &point->lock, CLOCK_MONOTONIC,
					    &deadline);
	return r;
}

static void note_read(uint64_t page, size_t count)
{
	FCVM_LOCK(&family.reads_lock);

	hot_pages_note(&family.reads, page, count);
}

static size_t next_usual_read(uint64_t *page)
{
	FCVM_LOCK(&family.reads_lock);

	return hot_pages_next_run(&family.reads, page, STORE_PAGES);
}

static int start_sharing(struct point *point, struct fcvm_error *err)
{
	size_t count;

	point->shared.note_read = note_read;
	int r = shared_open(&point->shared, &point->source, err);
	if (r < 0)
		return r;
	FCVM_LOCKED(&family.reads_lock)
		hot_pages_age(&family.reads);
	for (uint64_t page = 0; r == 0 && (count = next_usual_read(&page)); page += count)
		r = shared_store(&point->shared, page, count);
	return shared_start(&point->shared, err);
}

int point_share(struct point *point, struct fcvm_error *err)
{
	FCVM_LOCK(&point->lock);

	return (point->shared.file.mount < 0 ? start_sharing(point, err) : 0)
		       ?: point->shared.file.mount;
}

void point_anticipate(struct point *point)
{
	struct fcvm_error ignored;

	if (next_usual_read(&(uint64_t){ 0 }) > 0)
		point_share(point, &ignored);
}

int point_write_layer(struct point *point, int fd, struct fcvm_error *err)
{
	struct fcvm_table *whole = &point->source.memory;
	FCVM_AUTO_TABLE struct fcvm_table own = { 0 };

	int r = fcvm_table_init_like(&own, whole, err);
	if (r < 0)
		return r;
	for (uint64_t page = 0; page < whole->page_count; page++)
		if (whole->sources[page].kind == FCVM_SOURCE_LIVE)
			fcvm_pool_assign(&family.pool, &own.sources[page], &whole->sources[page],
					 1);
	r = fcvm_table_write_pack(&own, fd, false);
	if (r == -EOWNERDEAD)
		return source_explain(source_check(&point->source, r), err);
	return r < 0 ? fcvm_fail_code(err, r, "write out its memory") : 0;
}
