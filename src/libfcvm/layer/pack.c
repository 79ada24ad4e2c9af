/* Reading packs. */
#include "layer/pack.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>

#include "core/frame.h"
#include "core/io.h"
#include "core/zeros.h"
#include "layer/pack_format.h"

/* Where page number `index` of a window is among those that its chunk stores. */
static size_t slot_of(uint32_t stored, size_t index)
{
	return count_bits(stored & ((1U << index) - 1));
}

static struct entry load_entry(const uint8_t *bytes)
{
	return (struct entry){ (uint32_t)fcvm_load_le(bytes, 4),
			       (uint32_t)fcvm_load_le(bytes + 4, 4),
			       (uint32_t)fcvm_load_le(bytes + 8, 4),
			       (uint32_t)fcvm_load_le(bytes + 12, 4) };
}

static bool is_sound(const struct entry *entry, uint64_t page_count, bool is_compressed)
{
	uint64_t first = (uint64_t)entry->window * FCVM_WINDOW_PAGES;
	size_t size = count_bits(entry->stored) * FCVM_PAGE_SIZE;

	if (first >= page_count || (entry->stored & ~entry->covered) ||
	    (page_count - first < FCVM_WINDOW_PAGES && entry->covered >> (page_count - first)))
		return false;
	return is_compressed ? entry->length <= ZSTD_COMPRESSBOUND(size) : entry->length == size;
}

static void lay_chunk(struct fcvm_table *table, int number, size_t index, const struct entry *entry)
{
	const struct fcvm_layer *layer = &table->layers[number];
	struct fcvm_source *sources = table->sources + (uint64_t)entry->window * FCVM_WINDOW_PAGES;
	uint64_t next_page = layer->chunks[index].offset / FCVM_PAGE_SIZE;

	for (size_t i = 0; i < FCVM_WINDOW_PAGES; i++) {
		if (entry->stored >> i & 1)
			sources[i] = layer->expanded
					     ? fcvm_source(FCVM_SOURCE_CHUNK, number, index)
					     : fcvm_source(FCVM_SOURCE_FILE, number, next_page++);
		else if (entry->covered >> i & 1)
			sources[i] = fcvm_source(FCVM_SOURCE_ZERO, 0, 0);
	}
}

static int make_room(struct fcvm_layer *layer, size_t count, bool is_compressed)
{
	layer->chunks = calloc(count + 1, sizeof(*layer->chunks));
	layer->chunk_count = count;
	if (!layer->chunks || !is_compressed || count == 0)
		return layer->chunks ? 0 : -ENOMEM;
	layer->expanded = fcvm_zeros_new(count * FCVM_WINDOW_SIZE);
	return layer->expanded ? 0 : -ENOMEM;
}

static int read_index(struct fcvm_table *table, int number, const uint8_t header[HEADER_SIZE],
		      uint64_t file_size)
{
	struct fcvm_layer *layer = &table->layers[number];
	uint64_t count = fcvm_load_le(header + AT_CHUNK_COUNT, 8), offset = FCVM_PAGE_SIZE;
	bool is_compressed = fcvm_load_le(header + AT_COMPRESSED, 4) != 0;

	if (fcvm_load_le(header + AT_PAGE_COUNT, 8) != table->page_count ||
	    count > howmany(table->page_count, FCVM_WINDOW_PAGES) ||
	    offset + count * ENTRY_SIZE > file_size)
		return -EBADMSG;
	uint64_t index_offset = file_size - count * ENTRY_SIZE;
	FCVM_AUTO_FREE uint8_t *index = malloc(count * ENTRY_SIZE + 1);

	int r = index ? make_room(layer, count, is_compressed) : -ENOMEM;
	if (r == 0)
		r = fcvm_table_read_file(table, number, index, count * ENTRY_SIZE, index_offset);
	for (size_t i = 0; i < count && r == 0; i++) {
		struct entry entry = load_entry(index + i * ENTRY_SIZE);

		if (!is_sound(&entry, table->page_count, is_compressed))
			return -EBADMSG;
		layer->chunks[i] = (struct fcvm_chunk){ offset, entry.length, entry.stored };
		lay_chunk(table, number, i, &entry);
		offset += entry.length;
	}
	return r == 0 && offset != index_offset ? -EBADMSG : r;
}

int fcvm_table_add_pack(struct fcvm_table *table, int dirfd, const char *path,
			struct fcvm_error *err)
{
	int number = fcvm_table_open_layer(table, dirfd, path, err);
	uint8_t header[HEADER_SIZE] = { 0 };
	struct stat status;

	if (number < 0)
		return number;
	if (fstat(table->layers[number].fd, &status) < 0)
		return fcvm_fail_errno(err, "read %s", path);
	int r = fcvm_table_read_file(table, number, header, sizeof(header), 0);

	if (r == 0 && memcmp(header, MAGIC, strlen(MAGIC)) != 0)
		r = -EBADMSG;
	if (r == 0 && fcvm_load_le(header + AT_FORMAT, 4) != FORMAT)
		return fcvm_fail(err, -ENOTSUP, "%s is of a later format; upgrade fcvm", path);
	if (r == 0)
		r = read_index(table, number, header, (uint64_t)status.st_size);
	if (r == FCVM_UNSUPPLIED)
		return fcvm_supply_explain(table->supply, err);
	if (r == -EBADMSG || r == -ENODATA)
		return fcvm_fail(err, -EBADMSG, "its file %s is damaged", path);
	return r < 0 ? fcvm_fail_code(err, r, "read %s", path) : 0;
}

/* zstd checks the chunk's own checksum. */
static int decompress(const struct fcvm_layer *layer, struct fcvm_chunk *chunk, uint8_t *to)
{
	FCVM_AUTO_FREE uint8_t *packed = malloc(chunk->length + 1);
	size_t size = count_bits(chunk->stored) * FCVM_PAGE_SIZE;

	int r = packed ? fcvm_pread_all(layer->fd, packed, chunk->length, chunk->offset) : -ENOMEM;
	if (r == 0 && ZSTD_decompress(to, size, packed, chunk->length) != size)
		r = -EBADMSG;
	chunk->held = r == 0 ? chunk->stored : 0;
	return r;
}

int fcvm_pack_expand(struct fcvm_table *table, uint64_t page, size_t count, uint8_t *out)
{
	const struct fcvm_source source = table->sources[page];
	const struct fcvm_layer *layer = &table->layers[source.layer];
	size_t number = source.position, index = page % FCVM_WINDOW_PAGES;
	struct fcvm_chunk *chunk = &layer->chunks[number];
	pthread_mutex_t *lock = &table->locks[number % FCVM_CHUNK_LOCKS];
	uint8_t *expanded = layer->expanded + number * FCVM_WINDOW_SIZE;
	uint8_t *pages = expanded + slot_of(chunk->stored, index) * FCVM_PAGE_SIZE;
	uint32_t wanted = (uint32_t)(((1ULL << count) - 1) << index);

	int r = fcvm_table_need(table, source.layer, chunk->offset, chunk->length);
	if (r < 0)
		return r;
	pthread_mutex_lock(lock);
	/* A prefetch that comes late must not bring back what has been read and let go. */
	if (out ? (chunk->held & wanted) != wanted : !chunk->was_expanded) {
		r = decompress(layer, chunk, expanded);
		chunk->was_expanded = true;
		table->chunks_expanded++;
	}
	if (r == 0 && out)
		memcpy(out, pages, count * FCVM_PAGE_SIZE);
	if (r == 0 && out && !table->keeps_pages) {
		chunk->held &= ~wanted;
		madvise(pages, count * FCVM_PAGE_SIZE, MADV_DONTNEED);
	}
	pthread_mutex_unlock(lock);
	return r;
}
