/* Laying a snapshot out in the store, with none of its chunks: its files are partial, or reused. */
#pragma once

#include "fcvm-image/manifest.h"
#include "store/store.h"

/* Where the blobs come from. */
struct layout_source {
	const struct fcvm_reference *reference;
	struct digest manifest;

	/* Fetches all of one, and checks its digest. `kind` is "manifests" or "blobs". */
	int (*fetch)(void *context, const char *kind, struct digest digest, size_t limit,
		     struct fcvm_buffer *bytes, struct fcvm_error *err);

	/* Returns 1 if a part of the blob can be had alone, and 0 if not. */
	int (*try_range)(void *context, const struct descriptor *blob, struct fcvm_error *err);
	void *context;
};

/* Fills a stage, which is then fit to publish. */
int layout_make(const struct fcvm_stage *stage, const struct layout_source *source,
		struct fcvm_error *err);
