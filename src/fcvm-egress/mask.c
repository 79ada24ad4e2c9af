#include "mask.h"

#include <string.h>

static void hide(struct mask *mask, const char *text, size_t length)
{
	const uint8_t *start = mask->held.data, *end = start + mask->held.length;

	for (const uint8_t *at = start; (at = memmem(at, (size_t)(end - at), text, length)); at++)
		memset(mask->shown.data + (at - start), '*', length);
}

/* The length of the longest end of `held` that is a start of `text`, and not all of it. */
static size_t measure_start(const struct fcvm_buffer *held, const char *text, size_t length)
{
	const uint8_t *end = held->data + held->length;

	for (const uint8_t *at = end - MIN(held->length, length - 1);
	     (at = memchr(at, *text, (size_t)(end - at))); at++)
		if (memcmp(at, text, (size_t)(end - at)) == 0)
			return (size_t)(end - at);
	return 0;
}

static void release(struct mask *mask, size_t size, struct fcvm_buffer *out)
{
	fcvm_buffer_append(out, mask->shown.data, size);
	fcvm_buffer_consume(&mask->held, size);
	fcvm_buffer_consume(&mask->shown, size);
}

void mask_feed(struct mask *mask, struct fcvm_bytes bytes, struct fcvm_buffer *out)
{
	size_t kept = 0;

	if (mask->texts->count == 0 || bytes.length == 0) {
		fcvm_buffer_append(out, bytes.data, bytes.length);
		return;
	}
	fcvm_buffer_append(&mask->held, bytes.data, bytes.length);
	fcvm_buffer_append(&mask->shown, bytes.data, bytes.length);
	out->failed |= mask->held.failed || mask->shown.failed;
	if (out->failed)
		return;
	for (size_t i = 0; i < mask->texts->count; i++) {
		const char *text = mask->texts->items[i];
		size_t length = strlen(text), start = measure_start(&mask->held, text, length);

		hide(mask, text, length);
		kept = MAX(kept, start);
	}
	release(mask, mask->held.length - kept, out);
}

void mask_flush(struct mask *mask, struct fcvm_buffer *out)
{
	if (!mask->held.failed && !mask->shown.failed)
		release(mask, mask->held.length, out);
}

void mask_free(struct mask *mask)
{
	fcvm_buffer_free(&mask->held);
	fcvm_buffer_free(&mask->shown);
}
