/* The requests of a pull that come before its chunks. Each runs in a confined process of its own.
 */
#pragma once

#include "fcvm-image/remote.h"
#include "store/store.h"

/* Appends the manifest or the index that the reference names. */
int lookup_fetch_top(const struct fcvm_store *store, struct remote *remote,
		     struct fcvm_buffer *text, struct fcvm_error *err);

/* Makes the snapshot with that manifest appear in the store, as `tag`, still without its chunks. */
int lookup_lay_out(const struct fcvm_store *store, struct remote *remote,
		   const struct digest *manifest, const char *tag, struct fcvm_error *err);
