/* Applying a layer: its names and attributes to the tree, and its files' contents to the disk. */
#pragma once

#include "blob.h"
#include "tree.h"

struct layer_target {
	struct tree tree;
	int disk;
	uint64_t blocks_taken; /* from FCVM_EXT4_FIRST_FREE_BLOCK on */
	uint64_t bytes_expanded, bytes_of_xattrs;
	bool needs_end_marker; /* there is no digest to show that the tar is whole */
};

/* Checks the blob's own digest, and gives that of its tar stream. */
int layer_apply(struct layer_target *target, const struct blob *blob, struct digest *ret_diff_id,
		struct fcvm_error *err);
