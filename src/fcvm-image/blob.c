#include "blob.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "bounds.h"
#include "core/io.h"
#include "disk/sparse.h"

#define CHUNK_SIZE (256 * FCVM_KIB)

int blob_open(const char *path, struct blob *blob, struct fcvm_error *err)
{
	bool is_stdin = strcmp(path, "-") == 0;
	struct stat status;

	blob->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			    : open(path, O_RDONLY | O_CLOEXEC);
	if (blob->fd < 0 || fstat(blob->fd, &status) < 0)
		return fcvm_fail_errno(err, "open %s", path);
	if (isatty(blob->fd))
		return fcvm_fail(err, -EINVAL,
				 "the input is a terminal; name a file, or redirect one");
	bool is_whole_file = S_ISREG(status.st_mode) && lseek(blob->fd, 0, SEEK_CUR) == 0;

	blob->size = is_whole_file ? (uint64_t)status.st_size : BLOB_STREAM;
	return 0;
}

const char *blob_title(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

void blob_close(struct blob *blob)
{
	fcvm_close(&blob->fd);
}

int blob_read(const struct blob *blob, struct fcvm_buffer *out, struct fcvm_error *err)
{
	if (blob->size > MAX_DOCUMENT_SIZE)
		return fcvm_fail(err, -EFBIG, "it is larger than the limit of %zu MiB",
				 MAX_DOCUMENT_SIZE / FCVM_MIB);
	uint8_t *room = fcvm_buffer_reserve(out, blob->size);
	int r = room ? fcvm_pread_all(blob->fd, room, blob->size, blob->offset) : -ENOMEM;
	if (r < 0)
		return fcvm_fail_code(err, r, "read it");
	out->length += blob->size;
	return digest_check(&blob->digest, digest_of(room, blob->size), err);
}

static la_ssize_t read_stored(struct archive *filter, void *object, const void **ret_bytes)
{
	struct blob_reader *reader = object;
	const struct blob *blob = reader->blob;
	size_t size = MIN(CHUNK_SIZE, blob->size - reader->stored_size);
	ssize_t count = TEMP_FAILURE_RETRY(
		blob->size == BLOB_STREAM ? read(blob->fd, reader->chunk, size)
					  : pread(blob->fd, reader->chunk, size,
						  (off_t)(blob->offset + reader->stored_size)));

	if (count < 0) {
		archive_set_error(filter, errno, "%s", strerror(errno));
		return -1;
	}
	if (blob->digest.digits[0])
		sha256_update(&reader->stored_hash, (size_t)count, reader->chunk);
	reader->stored_size += (uint64_t)count;
	*ret_bytes = reader->chunk;
	return count;
}

int blob_reader_open(const struct blob *blob, struct blob_reader *reader, struct fcvm_error *err)
{
	struct archive *filter = archive_read_new();
	struct archive_entry *entry;

	*reader =
		(struct blob_reader){ .blob = blob, .filter = filter, .chunk = malloc(CHUNK_SIZE) };
	sha256_init(&reader->stored_hash);
	if (!filter || !reader->chunk)
		return fcvm_fail_memory(err);
	/* Not all of libarchive's filters: some of those run other programs. */
	archive_read_support_filter_gzip(filter);
	archive_read_support_filter_zstd(filter);
	archive_read_support_filter_xz(filter);
	archive_read_support_filter_bzip2(filter);
	archive_read_support_filter_lz4(filter);
	archive_read_support_format_raw(filter);
	archive_read_support_format_empty(filter);

	int status = archive_read_open(filter, reader, NULL, read_stored, NULL);
	if (status == ARCHIVE_OK)
		status = archive_read_next_header(filter, &entry);
	reader->is_empty = status == ARCHIVE_EOF;
	return status < ARCHIVE_OK ? fcvm_fail(err, -EBADMSG, "%s", archive_complaint(filter)) : 0;
}

bool blob_reader_is_compressed(const struct blob_reader *reader)
{
	return archive_filter_count(reader->filter) > 1;
}

int blob_reader_check_room(const struct blob_reader *reader, uint64_t more, struct fcvm_error *err)
{
	uint64_t stored = MIN(reader->blob->size, MAX_EXPANDED_SIZE);
	uint64_t limit = MIN(EXPANSION_ALLOWANCE + MAX_EXPANSION_RATIO * stored, MAX_EXPANDED_SIZE);

	if (reader->plain_size <= limit && more <= limit - reader->plain_size)
		return 0;
	return fcvm_fail(err, -EFBIG, "it expands past the limit of %d GiB for its size",
			 (int)(limit / FCVM_GIB));
}

ssize_t blob_reader_next(struct blob_reader *reader, const void **ret_bytes, struct fcvm_error *err)
{
	size_t size = 0;
	la_int64_t offset;

	int status = reader->is_empty
			     ? ARCHIVE_EOF
			     : archive_read_data_block(reader->filter, ret_bytes, &size, &offset);
	if (status < ARCHIVE_OK)
		return fcvm_fail(err, -EBADMSG, "it is truncated or damaged (%s)",
				 archive_complaint(reader->filter));
	reader->is_empty = status == ARCHIVE_EOF;
	reader->plain_size += size;
	return blob_reader_check_room(reader, 0, err) ?: (ssize_t)size;
}

int blob_reader_verify(struct blob_reader *reader, struct fcvm_error *err)
{
	const void *ignored;

	if (!reader->blob->digest.digits[0] || !reader->filter || !reader->chunk)
		return 0;
	while (read_stored(reader->filter, reader, &ignored) > 0)
		continue;
	return digest_check(&reader->blob->digest, digest_finish(&reader->stored_hash), err);
}

void blob_reader_close(struct blob_reader *reader)
{
	archive_free(FCVM_TAKE(reader->filter));
	free(FCVM_TAKE(reader->chunk));
}

int blob_digest_expanded(const struct blob *blob, struct digest *ret, struct fcvm_error *err)
{
	AUTO_BLOB_READER struct blob_reader reader = { 0 };
	struct sha256_ctx hash;
	const void *bytes;
	ssize_t count = blob_reader_open(blob, &reader, err);

	sha256_init(&hash);
	while (count >= 0 && (count = blob_reader_next(&reader, &bytes, err)) > 0)
		sha256_update(&hash, (size_t)count, bytes);
	*ret = digest_finish(&hash);
	return (int)count;
}

int blob_expand(const struct blob *blob, size_t limit, struct fcvm_buffer *out,
		struct fcvm_error *err)
{
	AUTO_BLOB_READER struct blob_reader reader = { 0 };
	const void *bytes;
	ssize_t count = blob_reader_open(blob, &reader, err);

	while (count >= 0 && (count = blob_reader_next(&reader, &bytes, err)) > 0) {
		if (reader.plain_size > limit)
			return fcvm_fail(err, -EFBIG, "it expands past the limit of %zu MiB",
					 limit / FCVM_MIB);
		fcvm_buffer_append(out, bytes, (size_t)count);
	}
	return out->failed ? fcvm_fail_memory(err) : (int)count;
}

int blob_expand_to_file(const struct blob *blob, int out, struct fcvm_error *err)
{
	AUTO_BLOB_READER struct blob_reader reader = { 0 };
	const void *bytes;
	ssize_t count = blob_reader_open(blob, &reader, err);

	while (count >= 0 && (count = blob_reader_next(&reader, &bytes, err)) > 0) {
		int r = fcvm_write_sparse(out, bytes, (size_t)count,
					  reader.plain_size - (uint64_t)count);
		if (r < 0)
			return fcvm_fail_code(err, r, "write to the store");
	}
	if (count == 0 && ftruncate(out, (off_t)reader.plain_size) < 0)
		return fcvm_fail_errno(err, "write to the store");
	return (int)count;
}
