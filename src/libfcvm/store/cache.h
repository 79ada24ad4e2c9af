/*
 * Snapshots that fcvm takes by itself, so that nobody waits for a boot twice. An entry is named by
 * a digest of what shaped it. Its users share a lock on it, and its time is that of its last use.
 */
#pragma once

#include "store/snapshot.h"

#define FCVM_CACHE_KEY_LENGTH 64

struct fcvm_cache_key {
	char digits[FCVM_CACHE_KEY_LENGTH + 1];
};

/* FCVM_CACHE_SIZE, or the default. */
int fcvm_cache_limit(int64_t *ret_bytes, struct fcvm_error *err);

/*
 * The entry is in use until it is closed. Fails with -ENOENT if it cannot be had, and removes it if
 * that is for damage.
 */
int fcvm_cache_open(const struct fcvm_store *store, const struct fcvm_cache_key *key,
		    struct fcvm_snapshot *entry);

/* Removes the entry with that directory, unless it is negative or another has taken its place. */
void fcvm_cache_discard(const struct fcvm_store *store, const struct fcvm_cache_key *key,
			int entry_fd);

/*
 * Makes the caller the one who builds an entry, so that others can wait and need not boot too.
 * Returns a descriptor for fcvm_cache_release(), or -EAGAIN if another is. With `waits`, it
 * waits for that one, or fails with -EINTR at a signal.
 */
int fcvm_cache_claim(const struct fcvm_store *store, const struct fcvm_cache_key *key, bool waits);
void fcvm_cache_release(int *claim);

/* Publishes a completed stage, which is in use until it is ended. Another's entry is as good. */
int fcvm_cache_publish(struct fcvm_stage *stage, const struct fcvm_cache_key *key,
		       struct fcvm_error *err);

/* Removes unused entries, the least recently used first, down to `limit`. */
void fcvm_cache_trim(const struct fcvm_store *store, int64_t limit);

/* Removes the entries of an image. VMs keep the files that they use. */
void fcvm_cache_forget_image(const struct fcvm_store *store, const char *image_id);
