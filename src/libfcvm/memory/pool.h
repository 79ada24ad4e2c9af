/*
 * The pages of a family of forks that are in no file. Each has a slot, which any number of tables
 * name, so no table changes when the page moves.
 *
 * At first a slot's page lies only in a running VM, its owner, where it is protected from writing.
 * It is copied into the pool when another VM reads it, or before the owner writes to it. The copy
 * goes when nobody but the owner has the slot.
 *
 * Each function takes a span of one table, and passes over what is not FCVM_SOURCE_LIVE. Any thread
 * may call them.
 */
#pragma once

#include "core/lock.h"
#include "layer/table.h"

struct fcvm_page_owner {
	/* Both take pages that it has in its memory, and return a negative errno. */
	int (*read)(const struct fcvm_page_owner *owner, uint64_t page, size_t count, uint8_t *out);
	int (*protect)(const struct fcvm_page_owner *owner, uint64_t page, size_t count);
};

struct fcvm_slot;

struct fcvm_pool {
	int fd; /* a memory file, with each slot's page at its own offset */
	struct fcvm_fair_mutex lock;
	pthread_cond_t unpinned;
	struct fcvm_slot *slots;
	size_t slot_count, slots_in_use, next_slot;
	size_t slots_lost;
};

int fcvm_pool_open(struct fcvm_pool *pool, struct fcvm_error *err);
void fcvm_pool_close(struct fcvm_pool *pool);

/* Fills a span of the owner's own table with new slots. */
int fcvm_pool_share(struct fcvm_pool *pool, const struct fcvm_page_owner *owner,
		    struct fcvm_source *sources, size_t count);

/*
 * Empties a span of that table, after which the owner may write to the pages. What others need
 * and cannot be saved is lost.
 */
void fcvm_pool_unshare(struct fcvm_pool *pool, const struct fcvm_page_owner *owner,
		       struct fcvm_source *sources, uint64_t page, size_t count);

/* Makes one span a copy of another, or with no `from` empties it. */
void fcvm_pool_assign(struct fcvm_pool *pool, struct fcvm_source *to,
		      const struct fcvm_source *from, size_t count);

/* Copies in the shared pages that only an owner has: any owner, or `owner` if that is not NULL. */
int fcvm_pool_save(struct fcvm_pool *pool, const struct fcvm_page_owner *owner,
		   const struct fcvm_source *sources, uint64_t page, size_t count);

/* For pages that are all in the pool. Fails with -EOWNERDEAD if their owner went before they were
 * saved. */
int fcvm_pool_read(struct fcvm_pool *pool, const struct fcvm_source *sources, uint64_t page,
		   size_t count, uint8_t *out);

/* The same, but it spares itself the saving where it can. */
int fcvm_pool_peek(struct fcvm_pool *pool, const struct fcvm_source *sources, uint64_t page,
		   size_t count, uint8_t *out);

/* Fails as a read would if any page is lost. */
int fcvm_pool_check(struct fcvm_pool *pool, const struct fcvm_source *sources, size_t count);
