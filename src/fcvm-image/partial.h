/* Files in the store that let a later process resume a transfer. Their user holds a lock on each.
 */
#pragma once

#include "digest.h"
#include "store/store.h"

struct partial_name {
	char text[sizeof(FCVM_STORE_TRANSFERS) + 16 + FCVM_DIGEST_LENGTH];
};

struct partial_name partial_name(const char *kind, struct digest key);

/* Makes it if need be. Returns the descriptor, or -EBUSY if another has it. */
int partial_open(const struct fcvm_store *store, struct partial_name name);

/* Only for a file that the caller has open. */
void partial_remove(const struct fcvm_store *store, struct partial_name name);

/* Returns a file that nobody can resume from, since it goes with its descriptor. */
int partial_open_nameless(const struct fcvm_store *store, struct fcvm_error *err);
