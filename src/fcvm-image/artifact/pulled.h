/*
 * Which manifest a snapshot of the store was pulled from, and by which references. That is apart
 * from its record, since an imported record could claim any digest.
 */
#pragma once

#include "fcvm-image/digest.h"
#include "store/store.h"
#include "text/parse.h"

struct snapshot_tag {
	char text[FCVM_MAX_NAME_LENGTH + 1];
};

/* Notes that the references in `names`, which end with NULL, mean this snapshot now. */
int pulled_note(int snapshot_fd, const struct digest *manifest, const char *const *names,
		struct fcvm_error *err);

/* Empty for one that was not pulled. */
struct digest pulled_digest(int snapshot_fd);

/* Each gives an empty tag if there is none. The second takes the one that it meant last. */
struct snapshot_tag pulled_find_digest(const struct fcvm_store *store,
				       const struct digest *manifest);
struct snapshot_tag pulled_find_reference(const struct fcvm_store *store, const char *reference);

/* Returns a descriptor, and excludes others who lock the same word until that is closed. */
int pulled_lock(const struct fcvm_store *store, const char *word, struct fcvm_error *err);
