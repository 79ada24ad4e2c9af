/* Writing packs. */
#include <string.h>
#include <zstd.h>

#include "core/frame.h"
#include "core/io.h"
#include "layer/pack.h"
#include "layer/pack_format.h"

#define COMPRESSION_LEVEL 6
#define WRITE_SIZE (2 * FCVM_MIB)

struct writer {
	struct fcvm_table *table;
	struct fcvm_batch batch;
	ZSTD_CCtx *compressor; /* NULL for pages as they are */
	uint8_t *window;
	struct fcvm_buffer data, index;
};

static void close_writer(struct writer *writer)
{
	ZSTD_freeCCtx(writer->compressor);
	free(writer->window);
	fcvm_buffer_free(&writer->data);
	fcvm_buffer_free(&writer->index);
}

/* Leaves the pages that are not zeros together at the start of the writer's window. */
static int gather(struct writer *writer, struct entry *entry)
{
	uint64_t first = (uint64_t)entry->window * FCVM_WINDOW_PAGES;
	size_t count = MIN(FCVM_WINDOW_PAGES, writer->table->page_count - first), kept = 0;

	for (size_t i = 0; i < count; i++)
		if (writer->table->sources[first + i].kind != FCVM_SOURCE_ABSENT)
			entry->covered |= 1U << i;
	if (!entry->covered)
		return 0;
	fcvm_table_read(writer->table, &writer->batch, first, count, writer->window);
	int r = fcvm_batch_flush(&writer->batch);

	for (size_t i = 0; i < count && r == 0; i++) {
		const uint8_t *page = writer->window + i * FCVM_PAGE_SIZE;

		if (fcvm_page_is_zero(page, FCVM_PAGE_SIZE))
			continue;
		memmove(writer->window + kept++ * FCVM_PAGE_SIZE, page, FCVM_PAGE_SIZE);
		entry->stored |= 1U << i;
	}
	return r;
}

static void append_number(struct fcvm_buffer *out, size_t size, uint64_t number)
{
	uint8_t bytes[8];

	fcvm_store_le(bytes, size, number);
	fcvm_buffer_append(out, bytes, size);
}

static int add_window(struct writer *writer, uint32_t window)
{
	struct entry entry = { window };

	int r = gather(writer, &entry);
	if (r < 0 || !entry.covered)
		return r;
	size_t size = count_bits(entry.stored) * FCVM_PAGE_SIZE, room = ZSTD_compressBound(size);
	uint8_t *to = fcvm_buffer_reserve(&writer->data, room);

	if (to && writer->compressor && size > 0)
		size = ZSTD_compress2(writer->compressor, to, room, writer->window, size);
	else if (to)
		memcpy(to, writer->window, size);
	if (!to || ZSTD_isError(size))
		return -ENOMEM;
	writer->data.length += size;
	append_number(&writer->index, 4, window);
	append_number(&writer->index, 4, entry.covered);
	append_number(&writer->index, 4, entry.stored);
	append_number(&writer->index, 4, size);
	return writer->index.failed ? -ENOMEM : 0;
}

static int write_out(int fd, struct fcvm_buffer *bytes, uint64_t *offset)
{
	int r = fcvm_pwrite_all(fd, bytes->data, bytes->length, *offset);

	*offset += bytes->length;
	bytes->length = 0;
	return r;
}

static int write_header(const struct writer *writer, int fd)
{
	uint8_t header[FCVM_PAGE_SIZE] = MAGIC;

	fcvm_store_le(header + AT_FORMAT, 4, FORMAT);
	fcvm_store_le(header + AT_COMPRESSED, 4, writer->compressor != NULL);
	fcvm_store_le(header + AT_PAGE_COUNT, 8, writer->table->page_count);
	fcvm_store_le(header + AT_CHUNK_COUNT, 8, writer->index.length / ENTRY_SIZE);
	return fcvm_pwrite_all(fd, header, sizeof(header), 0);
}

int fcvm_table_write_pack(struct fcvm_table *table, int fd, bool compresses)
{
	FCVM_AUTO_RINGS struct fcvm_rings rings = { 0 };
	FCVM_CLEANUP(close_writer)
	struct writer writer = {
		.table = table,
		.batch = fcvm_table_batch(table, &rings),
		.compressor = compresses ? ZSTD_createCCtx() : NULL,
		.window = malloc(FCVM_WINDOW_SIZE),
	};
	uint64_t offset = FCVM_PAGE_SIZE;
	int r = 0;

	if (!writer.window || (compresses && !writer.compressor))
		return -ENOMEM;
	if (compresses) {
		ZSTD_CCtx_setParameter(writer.compressor, ZSTD_c_compressionLevel,
				       COMPRESSION_LEVEL);
		ZSTD_CCtx_setParameter(writer.compressor, ZSTD_c_checksumFlag, 1);
	}
	for (uint32_t i = 0; i < howmany(table->page_count, FCVM_WINDOW_PAGES) && r == 0; i++) {
		r = add_window(&writer, i);
		if (r == 0 && writer.data.length >= WRITE_SIZE)
			r = write_out(fd, &writer.data, &offset);
	}
	if (r == 0)
		r = write_out(fd, &writer.data, &offset) ?: write_header(&writer, fd);
	return r < 0 ? r : write_out(fd, &writer.index, &offset);
}
