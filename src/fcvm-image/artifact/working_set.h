/*
 * What a clone reads as it starts. A push puts those chunks first in their blobs, so that another
 * machine gets them in a request or two.
 */
#pragma once

#include "chunks.h"
#include "store/snapshot.h"

/* Runs a clone with no network for a moment, unless a working set has been recorded. */
int working_set_ensure(const struct fcvm_snapshot *snapshot, const char *tag,
		       struct fcvm_error *err);

/* Appends the recorded reads, as struct fcvm_need. */
void working_set_load(const struct fcvm_snapshot *snapshot, struct fcvm_buffer *reads);

/* Appends, as uint32_t, the windows of one file in the order of those reads. */
void working_set_list_windows(const struct fcvm_buffer *reads, const char *name,
			      struct fcvm_buffer *windows);

/* The chunks of those windows, as pairs of a position in the blob and a count. */
cJSON *working_set_describe(const struct chunk_index *index, const struct fcvm_buffer *windows);

/* Steps through such pairs, of which `*rest` is the next. They may be a stranger's. */
struct position_run {
	size_t first, end;
};
bool working_set_next_run(const struct chunk_index *index, const cJSON **rest,
			  struct position_run *run);
