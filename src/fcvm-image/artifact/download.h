/* One request for consecutive chunks of a blob. Each is checked, and handed on, as it arrives. */
#pragma once

#include "fcvm-image/registry.h"
#include "transfer.h"

struct chunk_run {
	struct part *part;
	size_t first, end; /* positions in its blob */
};

struct run_download {
	/* Set by the caller. */
	struct chunk_run run;
	CURL *curl;
	ZSTD_DCtx *decompressor;

	/* `pages` is NULL for a chunk that is damaged. A failure ends the request. */
	int (*deliver)(void *context, struct part *part, size_t position,
		       const struct chunk_pages *pages, struct fcvm_error *err);
	void *context;

	uint64_t received; /* up to this offset of the blob */
	size_t position;
	uint8_t packed[MAX_PACKED_SIZE];
	struct chunk_pages pages;
};

/* A registry that answers with the whole blob has all of it handed on. */
int run_download_perform(struct run_download *download, struct registry *registry,
			 struct fcvm_error *err);

/* The request's `receive`, whose context is the download. */
int run_download_receive(void *context, uint64_t offset, const void *bytes, size_t size,
			 struct fcvm_error *err);
