#include "layer/table.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/io.h"
#include "core/zeros.h"
#include "layer/pack.h"
#include "memory/pool.h"

#define COPY_PAGES 1024

_Static_assert(sizeof(struct fcvm_source) == 8, "a page costs 8 bytes");

static size_t size_of_sources(const struct fcvm_table *table)
{
	return table->page_count * sizeof(*table->sources);
}

int fcvm_table_init(struct fcvm_table *table, uint64_t size, struct fcvm_error *err)
{
	table->page_count = size / FCVM_PAGE_SIZE;
	table->sources = fcvm_zeros_new(size_of_sources(table));
	for (size_t i = 0; i < FCVM_CHUNK_LOCKS; i++)
		pthread_mutex_init(&table->locks[i], NULL);
	return table->sources ? 0 : fcvm_fail_memory(err);
}

int fcvm_table_init_like(struct fcvm_table *table, struct fcvm_table *model, struct fcvm_error *err)
{
	table->pool = model->pool;
	table->root = model->root ?: model;
	return fcvm_table_init(table, model->page_count * FCVM_PAGE_SIZE, err);
}

void fcvm_table_close(struct fcvm_table *table)
{
	if (table->root && table->sources)
		fcvm_pool_assign(table->pool, table->sources, NULL, table->page_count);
	while (table->layer_count > 0) {
		struct fcvm_layer *layer = &table->layers[--table->layer_count];

		fcvm_zeros_free(layer->expanded, layer->chunk_count * FCVM_WINDOW_SIZE);
		free(layer->chunks);
		fcvm_close(&layer->fd);
	}
	fcvm_zeros_free(FCVM_TAKE(table->sources), size_of_sources(table));
}

void fcvm_table_forget(struct fcvm_table *table)
{
	fcvm_zeros_reset(table->sources, size_of_sources(table));
}

int fcvm_table_open_layer(struct fcvm_table *table, int dirfd, const char *path,
			  struct fcvm_error *err)
{
	if (table->layer_count == FCVM_MAX_LAYERS)
		return fcvm_fail(err, -EBADMSG, "it has over %d layers", FCVM_MAX_LAYERS);
	int fd = openat(dirfd, path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fcvm_fail_errno(err, "open %s", path);
	struct fcvm_layer *layer = &table->layers[table->layer_count++];

	*layer = (struct fcvm_layer){ .fd = fd, .is_partial = fcvm_file_is_partial(fd, "") };
	if (layer->is_partial && (!table->supply || table->supply->fetcher < 0))
		return fcvm_refuse_partial(path, err);
	if (table->supply)
		snprintf(layer->name.text, sizeof(layer->name.text), "%s", path);
	return (int)table->layer_count - 1;
}

int fcvm_table_need(struct fcvm_table *table, int number, uint64_t offset, uint64_t size)
{
	struct fcvm_layer *layer = &table->layers[number];

	if (!layer->name.text[0] || size == 0)
		return 0;
	const struct fcvm_need need = { layer->name, { offset, offset + size } };

	if (table->supply->trace >= 0)
		fcvm_supply_trace(table->supply, &need);
	if (layer->is_partial && !fcvm_file_is_partial(layer->fd, ""))
		layer->is_partial = false;
	return layer->is_partial ? fcvm_supply_await(table->supply, layer->fd, &need) : 0;
}

int fcvm_table_read_file(struct fcvm_table *table, int number, void *out, size_t size,
			 uint64_t offset)
{
	return fcvm_table_need(table, number, offset, size)
		       ?: fcvm_pread_all(table->layers[number].fd, out, size, offset);
}

int fcvm_table_next_extent(const struct fcvm_table *table, int number, struct fcvm_extent *extent)
{
	if (!table->layers[number].is_partial)
		return fcvm_next_extent(table->layers[number].fd, extent);
	*extent = (struct fcvm_extent){ extent->end, table->page_count * FCVM_PAGE_SIZE };
	return extent->start < extent->end;
}

int fcvm_table_lay_flat(struct fcvm_table *table, int number, uint64_t page, uint64_t count)
{
	struct fcvm_extent data = { .end = page * FCVM_PAGE_SIZE };
	uint64_t end = page + count;
	bool has_data = false;
	int r = 0;

	while (data.end < end * FCVM_PAGE_SIZE &&
	       (r = fcvm_table_next_extent(table, number, &data)) > 0)
		for (page = data.start / FCVM_PAGE_SIZE; page < MIN(data.end / FCVM_PAGE_SIZE, end);
		     page++) {
			table->sources[page] = fcvm_source(FCVM_SOURCE_FILE, number, page);
			has_data = true;
		}
	return r < 0 ? r : has_data;
}

int fcvm_table_add_flat(struct fcvm_table *table, int dirfd, const char *path,
			struct fcvm_error *err)
{
	int number = fcvm_table_open_layer(table, dirfd, path, err);

	if (number < 0)
		return number;
	int r = fcvm_table_lay_flat(table, number, 0, table->page_count);

	return r < 0 ? fcvm_fail_code(err, r, "read %s", path) : 0;
}

size_t fcvm_table_run(const struct fcvm_table *table, uint64_t page, size_t count)
{
	size_t length = 1;

	while (length < count &&
	       fcvm_table_has_data(table, page + length) == fcvm_table_has_data(table, page))
		length++;
	return length;
}

size_t fcvm_table_piece(const struct fcvm_table *table, uint64_t page, size_t count)
{
	const struct fcvm_source *sources = table->sources + page;
	const struct fcvm_source first = sources[0];
	size_t length = 1, step = first.kind == FCVM_SOURCE_FILE;

	while (length < count && sources[length].kind == first.kind &&
	       sources[length].layer == first.layer &&
	       (first.kind == FCVM_SOURCE_LIVE ||
		(uint64_t)sources[length].position == (uint64_t)first.position + step * length))
		length++;
	return length;
}

struct fcvm_batch fcvm_table_batch(const struct fcvm_table *table, struct fcvm_rings *spare)
{
	if (!table->rings)
		fcvm_rings_open(spare, 1, FCVM_BATCH_SIZE);
	return (struct fcvm_batch){ table->rings ?: spare };
}

static void fetch(struct fcvm_table *table, struct fcvm_batch *batch, uint64_t page, size_t count,
		  uint8_t *out, bool saves)
{
	struct fcvm_table *root = table->root ?: table;

	for (size_t done = 0, length; done < count; done += length) {
		const struct fcvm_source source = table->sources[page + done];
		uint8_t *to = out + done * FCVM_PAGE_SIZE;
		int r = 0;

		length = fcvm_table_piece(table, page + done, count - done);
		if (source.kind == FCVM_SOURCE_FILE) {
			const struct fcvm_transfer transfer = { root->layers[source.layer].fd,
								false, to, length * FCVM_PAGE_SIZE,
								(uint64_t)source.position *
									FCVM_PAGE_SIZE };

			r = fcvm_table_need(root, source.layer, transfer.offset, transfer.size);
			fcvm_batch_add(batch, transfer);
		} else if (source.kind == FCVM_SOURCE_CHUNK) {
			r = fcvm_pack_expand(root, page + done, length, to);
		} else if (source.kind == FCVM_SOURCE_LIVE) {
			r = (saves ? fcvm_pool_read : fcvm_pool_peek)(
				table->pool, &table->sources[page + done], page + done, length, to);
		} else {
			memset(to, 0, length * FCVM_PAGE_SIZE);
		}
		batch->result = batch->result ?: r;
		if (r == FCVM_UNSUPPLIED)
			return;
	}
}

void fcvm_table_read(struct fcvm_table *table, struct fcvm_batch *batch, uint64_t page,
		     size_t count, uint8_t *out)
{
	fetch(table, batch, page, count, out, true);
}

void fcvm_table_peek(struct fcvm_table *table, struct fcvm_batch *batch, uint64_t page,
		     size_t count, uint8_t *out)
{
	fetch(table, batch, page, count, out, false);
}

void fcvm_table_prefetch(struct fcvm_table *table, uint64_t page, size_t count)
{
	for (size_t done = 0, length; done < count; done += length) {
		const struct fcvm_source source = table->sources[page + done];

		length = fcvm_table_piece(table, page + done, count - done);
		/* A guess must not go to the registry, nor into a trace. */
		if (table->layers[source.layer].name.text[0])
			continue;
		if (source.kind == FCVM_SOURCE_FILE)
			posix_fadvise(table->layers[source.layer].fd,
				      (off_t)((uint64_t)source.position * FCVM_PAGE_SIZE),
				      (off_t)(length * FCVM_PAGE_SIZE), POSIX_FADV_WILLNEED);
		else if (source.kind == FCVM_SOURCE_CHUNK)
			fcvm_pack_expand(table, page + done, length, NULL);
	}
}

/* Reads the runs that have data, or writes them. */
static int move_runs(struct fcvm_table *table, struct fcvm_batch *batch, uint64_t first,
		     uint8_t *buffer, int out)
{
	size_t count = MIN(COPY_PAGES, table->page_count - first);

	for (size_t done = 0, length; done < count; done += length) {
		uint8_t *bytes = buffer + done * FCVM_PAGE_SIZE;

		length = fcvm_table_run(table, first + done, count - done);
		if (!fcvm_table_has_data(table, first + done))
			continue;
		if (out < 0)
			fcvm_table_read(table, batch, first + done, length, bytes);
		else
			fcvm_batch_add(batch, (struct fcvm_transfer){
						      out, true, bytes, length * FCVM_PAGE_SIZE,
						      (first + done) * FCVM_PAGE_SIZE });
	}
	return fcvm_batch_flush(batch);
}

int fcvm_table_write_flat(struct fcvm_table *table, int fd)
{
	FCVM_AUTO_FREE uint8_t *buffer = malloc(COPY_PAGES * FCVM_PAGE_SIZE);
	FCVM_AUTO_RINGS struct fcvm_rings rings = { 0 };
	struct fcvm_batch batch = fcvm_table_batch(table, &rings);
	int r = buffer ? 0 : -ENOMEM;

	for (uint64_t first = 0; first < table->page_count && r == 0; first += COPY_PAGES)
		r = move_runs(table, &batch, first, buffer, -1)
			    ?: move_runs(table, &batch, first, buffer, fd);
	return r;
}
