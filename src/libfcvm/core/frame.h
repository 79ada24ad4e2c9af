/*
 * Frames, and the tagged fields in their payloads. A reader skips the fields that it does not know
 * and has a default for those that are missing, so either end may be the older one.
 */
#pragma once

#include "core/buffer.h"
#include "core/list.h"
#include "core/protocol.h"

#define FCVM_FRAME_HEADER_SIZE 12

/* Holds the largest command line and environment that Linux takes by default. */
#define FCVM_FRAME_MAX_PAYLOAD (4 * FCVM_MIB)

struct fcvm_bytes {
	const uint8_t *data;
	size_t length;
};

struct fcvm_frame {
	uint8_t type;
	uint8_t stream; /* on the control socket, the protocol's version */
	uint32_t channel;
	struct fcvm_bytes payload;
};

struct fcvm_field {
	uint16_t tag;
	struct fcvm_bytes value;
};

static inline struct fcvm_bytes fcvm_bytes_of(const struct fcvm_buffer *buffer)
{
	return (struct fcvm_bytes){ buffer->data, buffer->length };
}

/* Little-endian numbers of one to eight bytes. */
void fcvm_store_le(uint8_t *bytes, size_t size, uint64_t value);
uint64_t fcvm_load_le(const uint8_t *bytes, size_t size);

void fcvm_frame_append(struct fcvm_buffer *out, const struct fcvm_frame *frame);
size_t fcvm_frame_payload_size(const uint8_t header[FCVM_FRAME_HEADER_SIZE]);

/*
 * Finds the frame at the start of `in`, and points into it. Returns the frame's whole size, 0 if
 * it is not all there yet, or -EPROTO if it is too large.
 */
ssize_t fcvm_frame_parse(struct fcvm_bytes in, struct fcvm_frame *ret_frame);

void fcvm_put_bytes(struct fcvm_buffer *out, uint16_t tag, const void *bytes, size_t size);
void fcvm_put_number(struct fcvm_buffer *out, uint16_t tag, uint64_t value);

/* Puts nothing if `text` is NULL. */
void fcvm_put_text(struct fcvm_buffer *out, uint16_t tag, const char *text);

/* Takes the next field off `fields`. False at the end, or where a field overruns it. */
bool fcvm_next_field(struct fcvm_bytes *fields, struct fcvm_field *ret_field);

/* The same for the next one that has this tag. */
bool fcvm_next_tagged(struct fcvm_bytes *fields, uint16_t tag, struct fcvm_bytes *ret_value);

/* The value's `data` is NULL if the field is missing. */
struct fcvm_bytes fcvm_get_bytes(struct fcvm_bytes fields, uint16_t tag);
uint64_t fcvm_get_number(struct fcvm_bytes fields, uint16_t tag, uint64_t fallback);

/* Copies as much as fits. A missing field gives an empty string. */
void fcvm_get_text(struct fcvm_bytes fields, uint16_t tag, char *text, size_t size);

/* Appends the text of each field with this tag. */
void fcvm_get_texts(struct fcvm_bytes fields, uint16_t tag, struct fcvm_list *texts);
void fcvm_put_texts(struct fcvm_buffer *out, uint16_t tag, const struct fcvm_list *texts);
