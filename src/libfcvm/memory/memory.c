#include "memory/memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "memory/pack.h"
#include "memory/pool.h"

#define COPY_PAGES 1024

_Static_assert(sizeof(struct fcvm_source) == 8, "a page costs 8 bytes");

int fcvm_memory_init(struct fcvm_memory *memory, uint64_t size, struct fcvm_error *err)
{
	memory->page_count = size / FCVM_PAGE_SIZE;
	memory->sources = calloc(memory->page_count, sizeof(*memory->sources));
	for (size_t i = 0; i < FCVM_CHUNK_LOCKS; i++)
		pthread_mutex_init(&memory->locks[i], NULL);
	return memory->sources ? 0 : fcvm_fail_memory(err);
}

int fcvm_memory_init_like(struct fcvm_memory *memory, struct fcvm_memory *model,
			  struct fcvm_error *err)
{
	memory->pool = model->pool;
	memory->root = model->root ?: model;
	return fcvm_memory_init(memory, model->page_count * FCVM_PAGE_SIZE, err);
}

void fcvm_memory_close(struct fcvm_memory *memory)
{
	if (memory->root && memory->sources)
		fcvm_pool_assign(memory->pool, memory->sources, NULL, memory->page_count);
	while (memory->layer_count > 0) {
		struct fcvm_layer *layer = &memory->layers[--memory->layer_count];

		if (layer->expanded)
			munmap(layer->expanded, layer->chunk_count * FCVM_WINDOW_SIZE);
		free(layer->chunks);
		fcvm_close(&layer->fd);
	}
	free(FCVM_TAKE(memory->sources));
}

int fcvm_memory_open_layer(struct fcvm_memory *memory, int dirfd, const char *path,
			   struct fcvm_error *err)
{
	if (memory->layer_count == FCVM_MAX_LAYERS)
		return fcvm_fail(err, -EBADMSG, "the memory has over %d layers", FCVM_MAX_LAYERS);
	int fd = openat(dirfd, path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fcvm_fail_errno(err, "open %s", path);
	memory->layers[memory->layer_count] = (struct fcvm_layer){ .fd = fd };
	return (int)memory->layer_count++;
}

int fcvm_memory_add_flat(struct fcvm_memory *memory, int dirfd, const char *path,
			 struct fcvm_error *err)
{
	struct fcvm_extent data = { 0 };
	int r, number = fcvm_memory_open_layer(memory, dirfd, path, err);

	if (number < 0)
		return number;
	while ((r = fcvm_next_extent(memory->layers[number].fd, &data)) > 0)
		for (uint64_t page = data.start / FCVM_PAGE_SIZE;
		     page < MIN(data.end / FCVM_PAGE_SIZE, memory->page_count); page++)
			memory->sources[page] = fcvm_source(FCVM_SOURCE_FILE, number, page);
	return r < 0 ? fcvm_fail_code(err, r, "read %s", path) : 0;
}

size_t fcvm_memory_run(const struct fcvm_memory *memory, uint64_t page, size_t count)
{
	size_t length = 1;

	while (length < count &&
	       fcvm_memory_has_data(memory, page + length) == fcvm_memory_has_data(memory, page))
		length++;
	return length;
}

/* How many pages can be had from one place, in one go. */
static size_t piece_length(const struct fcvm_source *sources, size_t count)
{
	const struct fcvm_source first = sources[0];
	size_t length = 1, step = first.kind == FCVM_SOURCE_FILE || first.kind == FCVM_SOURCE_LIVE;

	while (length < count && sources[length].kind == first.kind &&
	       sources[length].layer == first.layer &&
	       (uint64_t)sources[length].position == (uint64_t)first.position + step * length)
		length++;
	return length;
}

struct fcvm_batch fcvm_memory_batch(const struct fcvm_memory *memory, struct fcvm_rings *spare)
{
	if (!memory->rings)
		fcvm_rings_open(spare, 1, FCVM_BATCH_SIZE);
	return (struct fcvm_batch){ memory->rings ?: spare };
}

static void fetch(struct fcvm_memory *memory, struct fcvm_batch *batch, uint64_t page, size_t count,
		  uint8_t *out, bool saves)
{
	struct fcvm_memory *root = memory->root ?: memory;

	for (size_t done = 0, length; done < count; done += length) {
		const struct fcvm_source source = memory->sources[page + done];
		uint8_t *to = out + done * FCVM_PAGE_SIZE;
		int r = 0;

		length = piece_length(&memory->sources[page + done], count - done);
		if (source.kind == FCVM_SOURCE_FILE) {
			fcvm_batch_add(batch, (struct fcvm_transfer){
						      root->layers[source.layer].fd, false, to,
						      length * FCVM_PAGE_SIZE,
						      (uint64_t)source.position * FCVM_PAGE_SIZE });
		} else if (source.kind == FCVM_SOURCE_CHUNK) {
			r = fcvm_pack_expand(root, page + done, length, to);
		} else if (source.kind == FCVM_SOURCE_LIVE) {
			r = (saves ? fcvm_pool_read : fcvm_pool_peek)(memory->pool,
								      &memory->sources[page + done],
								      page + done, length, to);
		} else {
			memset(to, 0, length * FCVM_PAGE_SIZE);
		}
		batch->result = batch->result ?: r;
	}
}

void fcvm_memory_read(struct fcvm_memory *memory, struct fcvm_batch *batch, uint64_t page,
		      size_t count, uint8_t *out)
{
	fetch(memory, batch, page, count, out, true);
}

void fcvm_memory_peek(struct fcvm_memory *memory, struct fcvm_batch *batch, uint64_t page,
		      size_t count, uint8_t *out)
{
	fetch(memory, batch, page, count, out, false);
}

void fcvm_memory_prefetch(struct fcvm_memory *memory, uint64_t page, size_t count)
{
	for (size_t done = 0, length; done < count; done += length) {
		const struct fcvm_source source = memory->sources[page + done];

		length = piece_length(&memory->sources[page + done], count - done);
		if (source.kind == FCVM_SOURCE_FILE)
			posix_fadvise(memory->layers[source.layer].fd,
				      (off_t)((uint64_t)source.position * FCVM_PAGE_SIZE),
				      (off_t)(length * FCVM_PAGE_SIZE), POSIX_FADV_WILLNEED);
		else if (source.kind == FCVM_SOURCE_CHUNK)
			fcvm_pack_expand(memory, page + done, length, NULL);
	}
}

/* Reads the runs that have data, or writes them. */
static int move_runs(struct fcvm_memory *memory, struct fcvm_batch *batch, uint64_t first,
		     uint8_t *buffer, int out)
{
	size_t count = MIN(COPY_PAGES, memory->page_count - first);

	for (size_t done = 0, length; done < count; done += length) {
		uint8_t *bytes = buffer + done * FCVM_PAGE_SIZE;

		length = fcvm_memory_run(memory, first + done, count - done);
		if (!fcvm_memory_has_data(memory, first + done))
			continue;
		if (out < 0)
			fcvm_memory_read(memory, batch, first + done, length, bytes);
		else
			fcvm_batch_add(batch, (struct fcvm_transfer){
						      out, true, bytes, length * FCVM_PAGE_SIZE,
						      (first + done) * FCVM_PAGE_SIZE });
	}
	return fcvm_batch_flush(batch);
}

int fcvm_memory_write_flat(struct fcvm_memory *memory, int fd)
{
	FCVM_AUTO_FREE uint8_t *buffer = malloc(COPY_PAGES * FCVM_PAGE_SIZE);
	FCVM_AUTO_RINGS struct fcvm_rings rings = { 0 };
	struct fcvm_batch batch = fcvm_memory_batch(memory, &rings);
	int r = buffer ? 0 : -ENOMEM;

	for (uint64_t first = 0; first < memory->page_count && r == 0; first += COPY_PAGES)
		r = move_runs(memory, &batch, first, buffer, -1)
			    ?: move_runs(memory, &batch, first, buffer, fd);
	return r;
}
