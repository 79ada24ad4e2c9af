/*
 * What the store remembers of files that it has pushed or pulled, by their sums: the order of their
 * chunks, and where their blobs are. The same order gives the same blob, which a registry then need
 * not be sent again. A sum can be forged, so nothing here decides what a blob holds.
 */
#pragma once

#include "chunks.h"
#include "store/store.h"
#include "text/reference.h"

/*
 * Appends the windows that come first, as uint32_t, and the other repositories of the reference's
 * registry that have the blob. False if the file is not known.
 */
bool history_recall(const struct fcvm_store *store, const char *sum,
		    const struct fcvm_reference *reference, struct fcvm_buffer *leading,
		    struct fcvm_list *repositories);

/* These cannot fail, since forgetting only costs an upload. */
void history_note(const struct fcvm_store *store, const char *sum,
		  const struct fcvm_reference *reference, const struct chunk_index *index);
void history_expire(const struct fcvm_store *store);
