/*
 * What a directory held when its reader was saved. The reader's position is a number that only the
 * original directory understands, so in a copy it reads on from this.
 */
#pragma once

#include <stdatomic.h>

#include "core/buffer.h"
#include "core/list.h"

/* All zeros is none. */
struct old_listing {
	struct fcvm_list names;
	struct fcvm_buffer positions; /* for each name, the int64_t at which the next is read */
	atomic_bool is_in_use;	      /* until the reader rewinds */
	atomic_size_t last_start;
};

/* Both return a negative errno on failure. The first moves the descriptor's position. */
int old_listing_read(struct old_listing *listing, int dirfd);
int old_listing_add(struct old_listing *listing, const char *name, int64_t next_position);

/* The index of the entry that is read at `position`. */
size_t old_listing_seek(struct old_listing *listing, int64_t position);
int64_t old_listing_position_after(const struct old_listing *listing, size_t index);

void old_listing_free(struct old_listing *listing);
