/*
 * Pages in a stack of layers, and the table that says where each one comes from. They are a guest's
 * memory, or a disk: see stack.h. A layer is laid over the table once, so finding a page never
 * walks the stack.
 *
 * A fork's memory is a copy of its parent's table, in which some pages are a running VM's: see
 * memory/pool.h.
 *
 * Once the layers are laid, any number of threads may read.
 */
#pragma once

#include <pthread.h>

#include "core/error.h"
#include "disk/batch.h"
#include "disk/sparse.h"
#include "layer/supply.h"

#define FCVM_MAX_LAYERS 32
#define FCVM_CHUNK_LOCKS 64

enum fcvm_source_kind {
	FCVM_SOURCE_ABSENT, /* no layer has it, and it reads as zeros */
	FCVM_SOURCE_ZERO,
	FCVM_SOURCE_FILE,  /* `position` is a page of the layer's file */
	FCVM_SOURCE_CHUNK, /* `position` is one of the layer's compressed chunks */
	FCVM_SOURCE_LIVE,  /* `position` is a slot of the pool */
};

struct fcvm_source {
	uint64_t kind : 3, layer : 8, position : 53;
};

static inline struct fcvm_source fcvm_source(enum fcvm_source_kind kind, int layer,
					     uint64_t position)
{
	return (struct fcvm_source){ kind & 7U, (uint8_t)layer, position & ((1ULL << 53) - 1) };
}

struct fcvm_chunk {
	uint64_t offset;
	uint32_t length;
	uint32_t stored; /* a bit for each page of its window that it has */
	uint32_t held;	 /* those of them that are in `expanded` now */
	bool was_expanded;
};

struct fcvm_layer {
	int fd;
	struct fcvm_chunk *chunks;
	size_t chunk_count;
	uint8_t *expanded; /* address space for all of the chunks, if they are compressed */

	struct fcvm_file_name name; /* set if it is asked for or traced */
	_Atomic bool is_partial;
};

/* All zeros is fit to close. */
struct fcvm_table {
	uint64_t page_count;
	struct fcvm_source *sources;
	struct fcvm_layer layers[FCVM_MAX_LAYERS];
	size_t layer_count;

	/* Borrowed, in a family of forks. A copy has no layers, and reads from its root's. */
	struct fcvm_pool *pool;
	struct fcvm_table *root;

	struct fcvm_rings *rings; /* borrowed, from a process that could no longer open any */

	struct fcvm_supply *supply; /* borrowed. Without one, a partial file is refused. */

	/* Else an expanded page goes once it is read, for readers who keep it. */
	bool keeps_pages;
	pthread_mutex_t locks[FCVM_CHUNK_LOCKS];
	_Atomic uint64_t chunks_expanded;
};

int fcvm_table_init(struct fcvm_table *table, uint64_t size, struct fcvm_error *err);
/* An empty table, to be made a copy of `model`'s. */
int fcvm_table_init_like(struct fcvm_table *table, struct fcvm_table *model,
			 struct fcvm_error *err);
void fcvm_table_close(struct fcvm_table *table);

/* Opens a layer, which has no pages yet. Returns its number. */
int fcvm_table_open_layer(struct fcvm_table *table, int dirfd, const char *path,
			  struct fcvm_error *err);

/* Comes before each read of a layer's file, and waits for what has not arrived. */
int fcvm_table_need(struct fcvm_table *table, int number, uint64_t offset, uint64_t size);

/* That, and the read. */
int fcvm_table_read_file(struct fcvm_table *table, int number, void *out, size_t size,
			 uint64_t offset);

/* As fcvm_next_extent(). All of a partial file counts as data. */
int fcvm_table_next_extent(const struct fcvm_table *table, int number, struct fcvm_extent *extent);

/* Adds a file that has each page at its own offset. What lies under its holes shows through. */
int fcvm_table_add_flat(struct fcvm_table *table, int dirfd, const char *path,
			struct fcvm_error *err);

/* Lays a range of such a file, which is open already. Returns 1 if it has any data there. */
int fcvm_table_lay_flat(struct fcvm_table *table, int number, uint64_t page, uint64_t count);

/* Makes every page absent again, and frees the table's memory. */
void fcvm_table_forget(struct fcvm_table *table);

static inline bool fcvm_table_has_data(const struct fcvm_table *table, uint64_t page)
{
	return table->sources[page].kind >= FCVM_SOURCE_FILE;
}

/* How many of `count` pages from `page` on are like the first in having data or not. */
size_t fcvm_table_run(const struct fcvm_table *table, uint64_t page, size_t count);

/* How many of them can be had from one place, in one go. */
size_t fcvm_table_piece(const struct fcvm_table *table, uint64_t page, size_t count);

/* A batch on its rings. If it has none, one is opened in `spare`, which the caller closes. */
struct fcvm_batch fcvm_table_batch(const struct fcvm_table *table, struct fcvm_rings *spare);

/* The pages are in `out` once `batch` is flushed. That fails with -EBADMSG for a damaged chunk. */
void fcvm_table_read(struct fcvm_table *table, struct fcvm_batch *batch, uint64_t page,
		     size_t count, uint8_t *out);

/* The same for pages that may never be wanted: those of a running VM are left unsaved. */
void fcvm_table_peek(struct fcvm_table *table, struct fcvm_batch *batch, uint64_t page,
		     size_t count, uint8_t *out);

/* Makes a later read of these pages quick. */
void fcvm_table_prefetch(struct fcvm_table *table, uint64_t page, size_t count);

/* Writes the pages that have data to their own offsets of `fd`. */
int fcvm_table_write_flat(struct fcvm_table *table, int fd);

#define FCVM_AUTO_TABLE FCVM_CLEANUP(fcvm_table_close)
