/* Asks the guest which pages are free, and gives their room back. layer/trim.h has the method. */
#pragma once

#include "core/loop.h"
#include "layer/trim.h"

struct trimmer {
	struct fcvm_stack *stack;
	int wish_fd; /* or negative */

	int timer;
	_Atomic bool timer_is_set;

	int stream; /* to the guest, while a trim lasts */
	struct fcvm_buffer input;
	uint64_t done; /* the end of the last range that was free */
};

int trimmer_open(struct trimmer *trimmer, struct fcvm_stack *stack, int wish_fd,
		 struct fcvm_error *err);

/* From any thread. */
void trimmer_note_write(struct trimmer *trimmer);

/* Takes `stream`, in place of any earlier one. */
void trimmer_begin(struct trimmer *trimmer, int stream);

/* Acts on all that the guest has said so far. */
void trimmer_drain(struct trimmer *trimmer);

void trimmer_watch(struct trimmer *trimmer, struct fcvm_loop *loop);
