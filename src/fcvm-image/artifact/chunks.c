#include "chunks.h"

#include <string.h>

#include "core/io.h"
#include "text/sha256.h"

#define MAGIC "fcvmindx"
#define FORMAT 1
#define AT_FORMAT 8
#define AT_FILE_SIZE 12

static int compare_windows(const void *one, const void *other, void *object)
{
	const struct chunk *chunks = object;
	uint32_t first = chunks[*(const uint32_t *)one].window;
	uint32_t second = chunks[*(const uint32_t *)other].window;

	return (first > second) - (first < second);
}

int chunk_index_complete(struct chunk_index *index)
{
	index->by_window = calloc(index->count + 1, sizeof(*index->by_window));
	if (!index->by_window)
		return -ENOMEM;
	for (size_t i = 0; i < index->count; i++) {
		index->by_window[i] = (uint32_t)i;
		index->chunks[i].offset = index->blob_size;
		index->blob_size += index->chunks[i].length;
	}
	qsort_r(index->by_window, index->count, sizeof(*index->by_window), compare_windows,
		index->chunks);
	for (size_t i = 1; i < index->count; i++)
		if (compare_windows(&index->by_window[i - 1], &index->by_window[i],
				    index->chunks) == 0)
			return -EBADMSG;
	return 0;
}

static bool load_chunk(const uint8_t *entry, uint64_t file_size, struct chunk *chunk)
{
	*chunk = (struct chunk){ (uint32_t)fcvm_load_le(entry, 4),
				 (uint32_t)fcvm_load_le(entry + 4, 4),
				 (uint32_t)fcvm_load_le(entry + 8, 4) };
	memcpy(chunk->sum, entry + 12, sizeof(chunk->sum));
	uint64_t start = (uint64_t)chunk->window * WINDOW_SIZE;

	if (start >= file_size || chunk->length == 0 || chunk->length > MAX_PACKED_SIZE)
		return false;
	return chunk->stored != 0 &&
	       chunk->stored >> MIN(WINDOW_PAGES, howmany(file_size - start, FCVM_PAGE_SIZE)) == 0;
}

static int is_damaged(struct fcvm_error *err)
{
	return fcvm_fail(err, -EBADMSG, "its index is damaged");
}

static int load_index(struct fcvm_bytes bytes, struct chunk_index *index, struct fcvm_error *err)
{
	if (bytes.length < INDEX_HEADER_SIZE || memcmp(bytes.data, MAGIC, strlen(MAGIC)) != 0)
		return is_damaged(err);
	if (fcvm_load_le(bytes.data + AT_FORMAT, 4) != FORMAT)
		return fcvm_fail(err, -ENOTSUP, "its index is of a later format; upgrade fcvm");
	size_t size = bytes.length - INDEX_HEADER_SIZE;

	index->file_size = fcvm_load_le(bytes.data + AT_FILE_SIZE, 8);
	if (size % INDEX_ENTRY_SIZE || index->file_size > MAX_SNAPSHOT_FILE_SIZE)
		return is_damaged(err);
	index->chunks = calloc(size / INDEX_ENTRY_SIZE + 1, sizeof(*index->chunks));
	if (!index->chunks)
		return fcvm_fail_memory(err);
	for (size_t at = INDEX_HEADER_SIZE; at < bytes.length; at += INDEX_ENTRY_SIZE)
		if (!load_chunk(bytes.data + at, index->file_size, &index->chunks[index->count++]))
			return is_damaged(err);
	int r = chunk_index_complete(index);

	return r == -ENOMEM ? fcvm_fail_memory(err) : r < 0 ? is_damaged(err) : 0;
}

int chunk_index_parse(struct fcvm_bytes packed, struct chunk_index *index, struct fcvm_error *err)
{
	unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.length);

	if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN)
		return is_damaged(err);
	if (size > MAX_INDEX_SIZE)
		return fcvm_fail(err, -EFBIG, TOO_MANY_CHUNKS);
	FCVM_AUTO_FREE uint8_t *bytes = malloc(size + 1);

	if (!bytes)
		return fcvm_fail_memory(err);
	if (ZSTD_decompress(bytes, size, packed.data, packed.length) != size)
		return is_damaged(err);
	return load_index((struct fcvm_bytes){ bytes, size }, index, err);
}

static void store_index(const struct chunk_index *index, struct fcvm_buffer *out)
{
	uint8_t header[INDEX_HEADER_SIZE] = MAGIC, entry[INDEX_ENTRY_SIZE];

	fcvm_store_le(header + AT_FORMAT, 4, FORMAT);
	fcvm_store_le(header + AT_FILE_SIZE, 8, index->file_size);
	fcvm_buffer_append(out, header, sizeof(header));
	for (size_t i = 0; i < index->count; i++) {
		const struct chunk *chunk = &index->chunks[i];

		fcvm_store_le(entry, 4, chunk->window);
		fcvm_store_le(entry + 4, 4, chunk->stored);
		fcvm_store_le(entry + 8, 4, chunk->length);
		memcpy(entry + 12, chunk->sum, sizeof(chunk->sum));
		fcvm_buffer_append(out, entry, sizeof(entry));
	}
}

/* It gains little, but tools that copy images would compress a plain blob, and change its digest.
 */
void chunk_index_write(const struct chunk_index *index, struct fcvm_buffer *packed)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer plain = { 0 };

	store_index(index, &plain);
	size_t room = ZSTD_compressBound(plain.length);
	uint8_t *to = plain.failed ? NULL : fcvm_buffer_reserve(packed, room);
	size_t size = to ? ZSTD_compress(to, room, plain.data, plain.length, COMPRESSION_LEVEL) : 0;

	packed->failed |= !to || ZSTD_isError(size);
	packed->length += packed->failed ? 0 : size;
}

void chunk_index_free(struct chunk_index *index)
{
	free(index->chunks);
	free(index->by_window);
	*index = (struct chunk_index){ 0 };
}

size_t chunk_index_rank(const struct chunk_index *index, uint64_t window)
{
	size_t low = 0, high = index->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (index->chunks[index->by_window[middle]].window < window)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

ssize_t chunk_index_find(const struct chunk_index *index, uint32_t window)
{
	size_t rank = chunk_index_rank(index, window);

	if (rank == index->count || index->chunks[index->by_window[rank]].window != window)
		return -1;
	return index->by_window[rank];
}

int chunk_list_windows(int fd, struct fcvm_buffer *windows)
{
	struct fcvm_extent data = { 0 };
	int r;

	while ((r = fcvm_next_extent(fd, &data)) > 0) {
		data.end = roundup(data.end, WINDOW_SIZE);
		for (uint64_t i = data.start / WINDOW_SIZE; i < data.end / WINDOW_SIZE; i++)
			fcvm_buffer_append(windows, &(uint32_t){ (uint32_t)i }, sizeof(uint32_t));
	}
	return windows->failed ? -ENOMEM : r;
}

static void sum_up(const struct chunk_pages *pages, size_t size, uint8_t sum[SHA256_DIGEST_SIZE])
{
	struct sha256_ctx hash;

	sha256_init(&hash);
	sha256_update(&hash, size, pages->bytes);
	fcvm_sha256_finish_bytes(&hash, sum);
}

/* A file's last page may be short, and is padded with zeros. */
int chunk_read(int fd, uint64_t file_size, struct chunk *chunk, struct chunk_pages *pages)
{
	uint64_t start = (uint64_t)chunk->window * WINDOW_SIZE;
	size_t size = start < file_size ? MIN(WINDOW_SIZE, file_size - start) : 0;

	int r = fcvm_pread_all(fd, pages->bytes, size, start);
	if (r < 0)
		return r;
	memset(pages->bytes + size, 0, WINDOW_SIZE - size);
	chunk->stored = 0;
	for (size_t i = 0; i < WINDOW_PAGES; i++) {
		const uint8_t *page = pages->bytes + i * FCVM_PAGE_SIZE;

		if (fcvm_page_is_zero(page, FCVM_PAGE_SIZE))
			continue;
		memmove(pages->bytes + chunk_size(chunk), page, FCVM_PAGE_SIZE);
		chunk->stored |= 1U << i;
	}
	sum_up(pages, chunk_size(chunk), chunk->sum);
	return 0;
}

static bool are_alike(const struct chunk *one, const struct chunk *other)
{
	return one->window == other->window && one->stored == other->stored &&
	       memcmp(one->sum, other->sum, sizeof(one->sum)) == 0;
}

bool chunk_is_in(int fd, uint64_t file_size, const struct chunk *chunk)
{
	struct chunk found = { chunk->window };
	struct chunk_pages pages;

	return chunk_read(fd, file_size, &found, &pages) == 0 && are_alike(&found, chunk);
}

bool chunk_index_matches(const struct chunk_index *index, int fd)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer windows = { 0 };
	struct chunk_pages pages;
	size_t rank = 0;

	if (chunk_list_windows(fd, &windows) < 0)
		return false;
	for (size_t i = 0; i < windows.length / sizeof(uint32_t); i++) {
		struct chunk found = { ((const uint32_t *)windows.data)[i] };

		if (chunk_read(fd, index->file_size, &found, &pages) < 0)
			return false;
		if (found.stored && (rank == index->count ||
				     !are_alike(&found, &index->chunks[index->by_window[rank++]])))
			return false;
	}
	return rank == index->count;
}

int chunk_unpack(ZSTD_DCtx *context, const struct chunk *chunk, const uint8_t *packed,
		 struct chunk_pages *pages)
{
	uint8_t sum[SHA256_DIGEST_SIZE];
	size_t size = chunk_size(chunk);

	if (ZSTD_decompressDCtx(context, pages->bytes, size, packed, chunk->length) != size)
		return -EBADMSG;
	sum_up(pages, size, sum);
	return memcmp(sum, chunk->sum, sizeof(sum)) == 0 ? 0 : -EBADMSG;
}

int chunk_write(int fd, uint64_t file_size, const struct chunk *chunk,
		const struct chunk_pages *pages)
{
	const uint8_t *next = pages->bytes;
	int r = 0;

	for (size_t first = 0, end = 0; first < WINDOW_PAGES && r == 0; first = ++end) {
		while (chunk->stored >> end & 1)
			end++;
		uint64_t offset = (uint64_t)chunk->window * WINDOW_SIZE + first * FCVM_PAGE_SIZE;
		size_t size = (end - first) * FCVM_PAGE_SIZE;

		r = size ? fcvm_pwrite_all(fd, next, MIN(size, file_size - offset), offset) : 0;
		next += size;
	}
	return r;
}
