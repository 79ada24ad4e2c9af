/* Cutting a file into the chunks of a blob, which is then made again as it is sent. */
#pragma once

#include "chunks.h"
#include "fcvm-image/manifest.h"

struct packing {
	int fd;
	struct chunk_index index;
	struct descriptor blob;

	ZSTD_CCtx *compressor;
	size_t position; /* of the chunk that is in `packed` */
	struct chunk_pages pages;
	uint8_t packed[MAX_PACKED_SIZE];
};

/*
 * Reads the file through. The windows in `leading`, of uint32_t, come first in the blob. The caller
 * closes `packing` even on failure.
 */
int packing_open(struct packing *packing, int dirfd, const char *name,
		 const struct fcvm_buffer *leading, struct fcvm_error *err);
void packing_close(struct packing *packing);

/* An upload's `read`. */
int packing_read(void *object, uint64_t offset, void *out, size_t size, struct fcvm_error *err);
