/* Work on the whole of a snapshot's memory. */
#pragma once

#include "layer/table.h"
#include "store/snapshot.h"

/* Fills in a zeroed `memory`, which the caller closes even on failure. */
int fcvm_snapshot_open_memory(const struct fcvm_snapshot *snapshot, struct fcvm_table *memory,
			      struct fcvm_error *err);

/* Makes what a runner has saved in a stage fit to publish: small, and sealed. */
int fcvm_snapshot_complete(const struct fcvm_stage *stage, bool compresses, struct fcvm_error *err);

/* Reads every byte. Fails with -EBADMSG. */
int fcvm_snapshot_verify(const struct fcvm_snapshot *snapshot, struct fcvm_error *err);

/*
 * Opens its memory as one flat file, for where no server can deliver the layers. If the file is not
 * there, it `makes` it or fails with -ENOENT.
 */
int fcvm_snapshot_open_flattened(const struct fcvm_snapshot *snapshot, bool makes,
				 struct fcvm_error *err);
