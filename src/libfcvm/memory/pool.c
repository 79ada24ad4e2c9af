#include "memory/pool.h"

#include <string.h>
#include <sys/mman.h>

#include "core/io.h"

/* An owner may be waiting to write, so nothing is copied or locked for longer than these take. */
#define COPY_PAGES 32
#define LOCKED_PAGES 512

enum state {
	STATE_IN_OWNER,
	STATE_PINNED, /* still in its owner, and being read from there */
	STATE_SAVED,
	STATE_LOST,
};

/* All zeros is a free one. */
struct fcvm_slot {
	const struct fcvm_page_owner *owner; /* while the slot is in its table */
	uint32_t tables;
	uint8_t state;
	uint8_t lost_errno;
};

/* Consecutive slots whose copies are to go. The lock must be held until they have. */
struct hole {
	struct fcvm_pool *pool;
	uint64_t first, count;
};

int fcvm_pool_open(struct fcvm_pool *pool, struct fcvm_error *err)
{
	*pool = (struct fcvm_pool){ memfd_create("forks", MFD_CLOEXEC), FCVM_FAIR_MUTEX_INIT,
				    PTHREAD_COND_INITIALIZER };
	return pool->fd < 0 ? fcvm_fail_errno(err, "make a memory file") : 0;
}

void fcvm_pool_close(struct fcvm_pool *pool)
{
	fcvm_close(&pool->fd);
	free(FCVM_TAKE(pool->slots));
}

static struct fcvm_slot *slot_of(const struct fcvm_pool *pool, struct fcvm_source source)
{
	return source.kind == FCVM_SOURCE_LIVE ? &pool->slots[source.position] : NULL;
}

/* A quarter stays free, so that the search for a slot is short and finds runs. */
static int make_room(struct fcvm_pool *pool, size_t count)
{
	size_t wanted = (pool->slots_in_use + count) * 2;

	if (3 * pool->slot_count >= 2 * wanted)
		return 0;
	if (ftruncate(pool->fd, (off_t)(wanted * FCVM_PAGE_SIZE)) < 0)
		return fcvm_errno();
	struct fcvm_slot *slots = reallocarray(pool->slots, wanted, sizeof(*slots));

	if (!slots)
		return -ENOMEM;
	memset(slots + pool->slot_count, 0, (wanted - pool->slot_count) * sizeof(*slots));
	pool->slots = slots;
	pool->slot_count = wanted;
	return 0;
}

int fcvm_pool_share(struct fcvm_pool *pool, const struct fcvm_page_owner *owner,
		    struct fcvm_source *sources, size_t count)
{
	FCVM_LOCK_FAIRLY(&pool->lock);
	int r = make_room(pool, count);

	for (size_t i = 0; i < count && r == 0; i++) {
		while (pool->slots[pool->next_slot].tables > 0)
			pool->next_slot = (pool->next_slot + 1) % pool->slot_count;
		pool->slots[pool->next_slot] = (struct fcvm_slot){ owner, 1, STATE_IN_OWNER };
		pool->slots_in_use++;
		sources[i] = fcvm_source(FCVM_SOURCE_LIVE, 0, pool->next_slot);
	}
	return r;
}

static void punch(struct hole *hole)
{
	fcvm_punch_hole(hole->pool->fd, hole->first * FCVM_PAGE_SIZE, hole->count * FCVM_PAGE_SIZE);
	hole->count = 0;
}

static void drop(struct hole *hole, struct fcvm_source *source)
{
	struct fcvm_slot *slot = slot_of(hole->pool, *source);
	uint64_t number = source->position;

	/* What is never written of a large table takes no memory. */
	if (source->kind != FCVM_SOURCE_ABSENT)
		*source = fcvm_source(FCVM_SOURCE_ABSENT, 0, 0);
	if (!slot || --slot->tables > (slot->owner != NULL))
		return;
	hole->pool->slots_in_use -= slot->tables == 0;
	if (slot->state != STATE_SAVED && slot->state != STATE_LOST)
		return;
	hole->pool->slots_lost -= slot->state == STATE_LOST;
	slot->state = STATE_IN_OWNER;
	if (number != hole->first + hole->count) {
		punch(hole);
		hole->first = number;
	}
	hole->count++;
}

void fcvm_pool_assign(struct fcvm_pool *pool, struct fcvm_source *to,
		      const struct fcvm_source *from, size_t count)
{
	for (size_t done = 0; done < count; done += LOCKED_PAGES) {
		FCVM_LOCK_FAIRLY(&pool->lock);
		struct hole hole = { pool };

		for (size_t i = done; i < MIN(done + LOCKED_PAGES, count); i++) {
			struct fcvm_slot *slot = from ? slot_of(pool, from[i]) : NULL;

			if (slot)
				slot->tables++;
			drop(&hole, &to[i]);
			if (from && from[i].kind != FCVM_SOURCE_ABSENT)
				to[i] = from[i];
		}
		punch(&hole);
	}
}

static bool needs_saving(const struct fcvm_slot *slot, const struct fcvm_page_owner *owner)
{
	return slot && slot->state == STATE_IN_OWNER && slot->tables > 1 && slot->owner == owner;
}

/* Keeps one owner from writing to a run of pages, so that the lock can be let go. */
static size_t pin(struct fcvm_pool *pool, const struct fcvm_source *sources, size_t count)
{
	const struct fcvm_page_owner *owner = slot_of(pool, sources[0])->owner;
	size_t length = 0;

	while (length < MIN(count, COPY_PAGES) &&
	       needs_saving(slot_of(pool, sources[length]), owner))
		slot_of(pool, sources[length++])->state = STATE_PINNED;
	return length;
}

static void unpin(struct fcvm_pool *pool, const struct fcvm_source *sources, size_t count,
		  enum state state, int failure)
{
	for (size_t i = 0; i < count; i++) {
		struct fcvm_slot *slot = slot_of(pool, sources[i]);

		slot->state = (uint8_t)(failure < 0 ? STATE_LOST : state);
		slot->lost_errno = (uint8_t)-failure;
		pool->slots_lost += failure < 0;
	}
	pthread_cond_broadcast(&pool->unpinned);
}

/* How many of these pages of the pool are in consecutive slots. */
static size_t count_consecutive(const struct fcvm_source *sources, size_t count)
{
	size_t length = 1;

	while (length < count && sources[length].position == (uint64_t)sources[0].position + length)
		length++;
	return length;
}

static int copy_in(const struct fcvm_pool *pool, const struct fcvm_page_owner *owner,
		   const struct fcvm_source *sources, uint64_t page, size_t count)
{
	FCVM_AUTO_FREE uint8_t *bytes = malloc(count * FCVM_PAGE_SIZE + 1);
	int r = 0;

	if (!bytes)
		return -ENOMEM;
	if (owner->read(owner, page, count, bytes) < 0)
		return -EOWNERDEAD;
	for (size_t done = 0, length; done < count && r == 0; done += length) {
		length = count_consecutive(sources + done, count - done);
		r = fcvm_write_sparse(pool->fd, bytes + done * FCVM_PAGE_SIZE,
				      length * FCVM_PAGE_SIZE,
				      (uint64_t)sources[done].position * FCVM_PAGE_SIZE);
	}
	return r;
}

/* Lets go of the lock meanwhile. */
static void save_run(struct fcvm_pool *pool, const struct fcvm_source *sources, uint64_t page,
		     size_t count)
{
	const struct fcvm_page_owner *owner = slot_of(pool, sources[0])->owner;
	size_t length = pin(pool, sources, count);

	pthread_mutex_unlock(&pool->lock.mutex);
	int r = copy_in(pool, owner, sources, page, length);

	fcvm_lock_fairly(&pool->lock);
	unpin(pool, sources, length, STATE_SAVED, r);
}

static int failure_of(const struct fcvm_slot *slot)
{
	return slot && slot->state == STATE_LOST ? -slot->lost_errno : 0;
}

int fcvm_pool_save(struct fcvm_pool *pool, const struct fcvm_page_owner *owner,
		   const struct fcvm_source *sources, uint64_t page, size_t count)
{
	int r = 0;

	for (size_t i = 0; i < count;) {
		FCVM_LOCK_FAIRLY(&pool->lock);

		for (size_t end = MIN(i + LOCKED_PAGES, count); i < end;) {
			const struct fcvm_slot *slot = slot_of(pool, sources[i]);

			if (!slot || (owner && slot->owner != owner)) {
				i++;
			} else if (slot->state == STATE_PINNED) {
				pthread_cond_wait(&pool->unpinned, &pool->lock.mutex);
			} else if (needs_saving(slot, slot->owner)) {
				save_run(pool, &sources[i], page + i, count - i);
			} else {
				r = r ?: failure_of(slot);
				i++;
			}
		}
	}
	return r;
}

/* A slot that the owner has alone gains no table meanwhile, as only its own could be copied. */
void fcvm_pool_unshare(struct fcvm_pool *pool, const struct fcvm_page_owner *owner,
		       struct fcvm_source *sources, uint64_t page, size_t count)
{
	fcvm_pool_save(pool, owner, sources, page, count);
	FCVM_LOCK_FAIRLY(&pool->lock);
	struct hole hole = { pool };

	for (size_t i = 0; i < count; i++) {
		struct fcvm_slot *slot = slot_of(pool, sources[i]);

		if (slot && slot->owner == owner)
			slot->owner = NULL;
		drop(&hole, &sources[i]);
	}
	punch(&hole);
}

int fcvm_pool_read(struct fcvm_pool *pool, const struct fcvm_source *sources, uint64_t page,
		   size_t count, uint8_t *out)
{
	int r = fcvm_pool_save(pool, NULL, sources, page, count);

	for (size_t done = 0, length; done < count && r == 0; done += length) {
		length = count_consecutive(sources + done, count - done);
		r = fcvm_pread_all(pool->fd, out + done * FCVM_PAGE_SIZE, length * FCVM_PAGE_SIZE,
				   (uint64_t)sources[done].position * FCVM_PAGE_SIZE);
	}
	return r;
}

/* Returns how many pages it has read from their owner, which is 0 if the first is not with one. */
static size_t borrow(struct fcvm_pool *pool, const struct fcvm_source *sources, uint64_t page,
		     size_t count, uint8_t *out)
{
	FCVM_LOCK_FAIRLY(&pool->lock);
	const struct fcvm_page_owner *owner = slot_of(pool, sources[0])->owner;
	size_t length = pin(pool, sources, count);

	if (length == 0)
		return 0;
	pthread_mutex_unlock(&pool->lock.mutex);
	int r = owner->read(owner, page, length, out) < 0 ? -EOWNERDEAD : 0;

	fcvm_lock_fairly(&pool->lock);
	unpin(pool, sources, length, STATE_IN_OWNER, r);
	return r < 0 ? 0 : length;
}

/* At least 1, for the first page counts whatever has become of it. */
static size_t count_not_in_owner(struct fcvm_pool *pool, const struct fcvm_source *sources,
				 size_t count)
{
	FCVM_LOCK_FAIRLY(&pool->lock);
	size_t length = 1;

	while (length < count && slot_of(pool, sources[length])->state != STATE_IN_OWNER)
		length++;
	return length;
}

int fcvm_pool_peek(struct fcvm_pool *pool, const struct fcvm_source *sources, uint64_t page,
		   size_t count, uint8_t *out)
{
	int r = 0;

	for (size_t done = 0, length; done < count && r == 0; done += length) {
		uint8_t *to = out + done * FCVM_PAGE_SIZE;

		length = borrow(pool, sources + done, page + done, count - done, to);
		if (length > 0)
			continue;
		length = count_not_in_owner(pool, sources + done, count - done);
		r = fcvm_pool_read(pool, sources + done, page + done, length, to);
	}
	return r;
}

int fcvm_pool_check(struct fcvm_pool *pool, const struct fcvm_source *sources, size_t count)
{
	FCVM_LOCK_FAIRLY(&pool->lock);
	int r = 0;

	for (size_t i = 0; i < count && pool->slots_lost > 0 && r == 0; i++)
		r = failure_of(slot_of(pool, sources[i]));
	return r;
}
