/* Puts pages into one VM's memory. It never wakes whoever waits for them. */
#pragma once

#include "protection.h"
#include "source.h"

/* As many as can be planned at once, and as many as a huge page has. */
#define FILLER_PAGES 512

struct piece {
	const struct region *region;
	uint64_t page;
	size_t count;
	const uint8_t *bytes; /* NULL for zeros */
};

struct filler {
	struct source *source;
	struct protection *protection; /* or NULL; its lock is held from a plan to its commit */
	int uffd;		       /* borrowed */

	/* A bit for each page. The first is only a hint; the second says that it is zeros now. */
	uint64_t *filled, *removed;

	struct piece pieces[FILLER_PAGES];
	size_t piece_count, pages_planned;
	uint8_t *buffer;
	struct fcvm_batch batch;
};

int filler_open(struct filler *filler, struct source *source, struct protection *protection,
		int uffd);
void filler_close(struct filler *filler);

/* Adds those that are not filled yet. There must be room for all, and they must be whole units. */
void filler_plan(struct filler *filler, const struct region *region, uint64_t page, size_t count);

/*
 * Carries the plan out, and forgets it. Fails with -EAGAIN while the VM has an event that must be
 * read first, and with -ESRCH once it has gone.
 */
int filler_commit(struct filler *filler);

/* Notes that pages are missing after all. Those that the VM has `removed` are zeros from now on. */
void filler_forget(struct filler *filler, uint64_t page, size_t count, bool removed);
