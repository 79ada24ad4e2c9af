/* Making one layer of several, which bounds how many a disk has. */
#pragma once

#include "layer/stack.h"

/* From this many layers on, merging is worth its copying. */
#define FCVM_MERGE_DEPTH 16

/* A seal adds one, and a clone of that another. */
#define FCVM_MAX_DEPTH_TO_SEAL (FCVM_MAX_LAYERS - 1)

size_t fcvm_stack_depth(struct fcvm_stack *stack);

/*
 * Merges the highest sealed layers, down to one that is larger than all above it. So a large layer
 * is copied only when as much has been written since, or when a full stack has no other way out.
 * The disk stays in use meanwhile. Only one merge may run at a time.
 */
int fcvm_stack_merge(struct fcvm_stack *stack, struct fcvm_error *err);

/* Writes a plain image of a disk to the empty file `fd`. */
int fcvm_stack_flatten(const struct fcvm_stack_files *files, int fd, struct fcvm_error *err);

/* Makes a disk that is not open one plain file that nothing else has, for a VMM to write to. */
int fcvm_stack_make_plain(const struct fcvm_stack_files *files, bool is_durable,
			  struct fcvm_error *err);
