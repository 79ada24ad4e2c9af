/*
 * Files that several snapshots have. A file's sum is its name by content, and the snapshots'
 * records are the index of those names. No other index holds a link, so room comes back with the
 * last user.
 */
#pragma once

#include "store/snapshot.h"

/*
 * For a snapshot that is being made: takes the sums of the files that other snapshots have too,
 * which then need not be read, and lists those as "inherited".
 */
void fcvm_sharing_inherit_sums(const struct fcvm_store *store, struct fcvm_snapshot *snapshot);

/* True if the file at `path` has the bytes that the snapshot's file `name` is to have. */
typedef bool fcvm_content_test(void *context, const char *name, int dirfd, const char *path);

/*
 * For one from elsewhere: links to what the store has, in place of copies. Without a `test`, its
 * files must have been received and verified.
 */
void fcvm_sharing_link_equals(const struct fcvm_store *store, struct fcvm_snapshot *snapshot,
			      fcvm_content_test *test, void *context);
