/* A run of bytes in a file, and reading it with its compression undone. */
#pragma once

#include "cli/archives.h"
#include "core/buffer.h"
#include "digest.h"

/* For a pipe, or whatever else is read from where it stands to its end. */
#define BLOB_STREAM UINT64_MAX

struct blob {
	int fd;
	uint64_t offset, size;
	struct digest digest; /* what its stored bytes must hash to, if not empty */
};

#define BLOB_INIT                                                                                  \
	{                                                                                          \
		.fd = -1                                                                           \
	}

/* Opens a whole file, or for "-" standard input. */
int blob_open(const char *path, struct blob *blob, struct fcvm_error *err);
void blob_close(struct blob *blob);

/* What messages call such a path. */
const char *blob_title(const char *path);

/* Reads a small blob as it is stored, and checks its digest. */
int blob_read(const struct blob *blob, struct fcvm_buffer *out, struct fcvm_error *err);

struct blob_reader {
	const struct blob *blob;
	struct archive *filter;
	struct sha256_ctx stored_hash;
	uint64_t stored_size, plain_size;
	bool is_empty;
	uint8_t *chunk;
};

/* Knows gzip, zstd, xz, bzip2 and lz4 by their contents. */
int blob_reader_open(const struct blob *blob, struct blob_reader *reader, struct fcvm_error *err);
bool blob_reader_is_compressed(const struct blob_reader *reader);

/* Points at the next plain bytes, and returns how many there are: 0 at the end. */
ssize_t blob_reader_next(struct blob_reader *reader, const void **ret_bytes,
			 struct fcvm_error *err);

/* Fails if `more` plain bytes would take the blob past the limits. */
int blob_reader_check_room(const struct blob_reader *reader, uint64_t more, struct fcvm_error *err);

/* Reads what is left of the stored bytes, and checks the digest. */
int blob_reader_verify(struct blob_reader *reader, struct fcvm_error *err);
void blob_reader_close(struct blob_reader *reader);

/* For a layer, that is its diff_id. */
int blob_digest_expanded(const struct blob *blob, struct digest *ret, struct fcvm_error *err);

/* These two give the plain bytes of a whole blob. */
int blob_expand(const struct blob *blob, size_t limit, struct fcvm_buffer *out,
		struct fcvm_error *err);
int blob_expand_to_file(const struct blob *blob, int out, struct fcvm_error *err);

#define AUTO_BLOB FCVM_CLEANUP(blob_close)
#define AUTO_BLOB_READER FCVM_CLEANUP(blob_reader_close)
