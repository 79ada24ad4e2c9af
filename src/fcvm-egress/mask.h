/*
 * Hiding texts in a stream, however it is cut. Each becomes as many asterisks, so lengths that were
 * announced still hold. Only an end that could be the start of a text is held back.
 */
#pragma once

#include "core/frame.h"

struct mask {
	const struct fcvm_list *texts;
	struct fcvm_buffer held, shown; /* the same bytes, as they came and as they are to leave */
};

void mask_feed(struct mask *mask, struct fcvm_bytes bytes, struct fcvm_buffer *out);

/* For the end of a message. */
void mask_flush(struct mask *mask, struct fcvm_buffer *out);
void mask_free(struct mask *mask);
