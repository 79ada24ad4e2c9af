/*
 * Giving back the room of pages that a guest has freed. Firecracker's disks have no discard, so the
 * guest says what is free by another way, and may use it again before the word arrives. Hence the
 * mark: it is set before the guest looks, and no page that is written after it is discarded.
 */
#pragma once

#include "layer/stack.h"

/* A trim costs a process in the guest, which less room than this is not worth. */
#define FCVM_WORTH_TRIMMING ((int64_t)(32 * FCVM_MIB))

int fcvm_trim_begin(struct fcvm_stack *stack);

/* Moves `range`, zeros at first, to the next regions that hold data. Returns 1, or 0 if none. */
int fcvm_trim_next_range(struct fcvm_stack *stack, struct fcvm_extent *range);

/* The whole pages in `range` become zeros, but for those written since the mark. */
int fcvm_trim_discard(struct fcvm_stack *stack, struct fcvm_extent range);

/* Sealed layers that nothing else has any more then lose the pages that later ones hide. */
int fcvm_trim_end(struct fcvm_stack *stack);
