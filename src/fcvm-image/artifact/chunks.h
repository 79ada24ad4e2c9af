/*
 * A file as a registry holds it: one blob of compressed chunks, and one with their index. A chunk
 * has the pages of one window of the file that are not zeros. fcvm-artifact(5) has the format.
 */
#pragma once

#include <zstd.h>

#include "core/buffer.h"
#include "core/frame.h"
#include "disk/sparse.h"
#include "fcvm-image/bounds.h"
#include "fcvm-image/digest.h"

/* A larger one compresses better, and makes a guest wait for more that it does not need. */
#define WINDOW_PAGES 16
#define WINDOW_SIZE (WINDOW_PAGES * FCVM_PAGE_SIZE)
#define MAX_PACKED_SIZE ZSTD_COMPRESSBOUND(WINDOW_SIZE)

/* Another level would give other blobs, and registries would be sent all files anew. */
#define COMPRESSION_LEVEL 3

#define INDEX_HEADER_SIZE 20
#define INDEX_ENTRY_SIZE (12 + SHA256_DIGEST_SIZE)
#define MAX_INDEX_SIZE (INDEX_HEADER_SIZE + MAX_CHUNKS * INDEX_ENTRY_SIZE)

struct chunk {
	uint32_t window;
	uint32_t stored;		 /* a bit for each page that it has */
	uint32_t length;		 /* compressed */
	uint8_t sum[SHA256_DIGEST_SIZE]; /* of those pages */
	uint64_t offset;		 /* in the blob */
};

/* All zeros is fit to free. */
struct chunk_index {
	uint64_t file_size, blob_size;
	struct chunk *chunks; /* in the blob's order */
	size_t count;
	uint32_t *by_window; /* their positions, in the file's order */
};

/* Fails with -EBADMSG, or with -ENOTSUP for a later format. */
int chunk_index_parse(struct fcvm_bytes packed, struct chunk_index *index, struct fcvm_error *err);
void chunk_index_write(const struct chunk_index *index, struct fcvm_buffer *packed);

/* Sets the offsets, `blob_size` and `by_window`. Fails with -EBADMSG if a window is there twice. */
int chunk_index_complete(struct chunk_index *index);
void chunk_index_free(struct chunk_index *index);

/* The place in `by_window` of the first chunk from that window on. */
size_t chunk_index_rank(const struct chunk_index *index, uint64_t window);

/* The position of that window's chunk, or -1. */
ssize_t chunk_index_find(const struct chunk_index *index, uint32_t window);

/* True if the file has all that the index describes, and nothing else. */
bool chunk_index_matches(const struct chunk_index *index, int fd);

/* Appends the number of each window that is not all a hole, as uint32_t. */
int chunk_list_windows(int fd, struct fcvm_buffer *windows);

/* The pages of a chunk, end to end. */
struct chunk_pages {
	uint8_t bytes[WINDOW_SIZE];
};

static inline size_t chunk_size(const struct chunk *chunk)
{
	return (size_t)__builtin_popcount(chunk->stored) * FCVM_PAGE_SIZE;
}

/* Reads the chunk's window of a file, and sets `stored` and `sum` by it. */
int chunk_read(int fd, uint64_t file_size, struct chunk *chunk, struct chunk_pages *pages);

/* True if the file has this chunk. */
bool chunk_is_in(int fd, uint64_t file_size, const struct chunk *chunk);

/* Fails with -EBADMSG unless the pages come out with the chunk's sum. */
int chunk_unpack(ZSTD_DCtx *context, const struct chunk *chunk, const uint8_t *packed,
		 struct chunk_pages *pages);
int chunk_write(int fd, uint64_t file_size, const struct chunk *chunk,
		const struct chunk_pages *pages);

#define AUTO_CHUNK_INDEX FCVM_CLEANUP(chunk_index_free)
