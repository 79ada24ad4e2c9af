#include "core/frame.h"

#include <string.h>

#define FIELD_HEADER_SIZE 6

void fcvm_store_le(uint8_t *bytes, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)(value >> (8 * i));
}

uint64_t fcvm_load_le(const uint8_t *bytes, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value |= (uint64_t)bytes[i] << (8 * i);
	return value;
}

void fcvm_frame_append(struct fcvm_buffer *out, const struct fcvm_frame *frame)
{
	uint8_t header[FCVM_FRAME_HEADER_SIZE] = { frame->type, frame->stream };

	fcvm_store_le(header + 4, 4, frame->channel);
	fcvm_store_le(header + 8, 4, frame->payload.length);
	fcvm_buffer_append(out, header, sizeof(header));
	fcvm_buffer_append(out, frame->payload.data, frame->payload.length);
}

size_t fcvm_frame_payload_size(const uint8_t header[FCVM_FRAME_HEADER_SIZE])
{
	return fcvm_load_le(header + 8, 4);
}

ssize_t fcvm_frame_parse(struct fcvm_bytes in, struct fcvm_frame *ret_frame)
{
	if (in.length < FCVM_FRAME_HEADER_SIZE)
		return 0;
	size_t length = fcvm_frame_payload_size(in.data);

	if (length > FCVM_FRAME_MAX_PAYLOAD)
		return -EPROTO;
	if (in.length - FCVM_FRAME_HEADER_SIZE < length)
		return 0;
	*ret_frame = (struct fcvm_frame){
		.type = in.data[0],
		.stream = in.data[1],
		.channel = (uint32_t)fcvm_load_le(in.data + 4, 4),
		.payload = { in.data + FCVM_FRAME_HEADER_SIZE, length },
	};
	return (ssize_t)(FCVM_FRAME_HEADER_SIZE + length);
}

void fcvm_put_bytes(struct fcvm_buffer *out, uint16_t tag, const void *bytes, size_t size)
{
	uint8_t header[FIELD_HEADER_SIZE];

	fcvm_store_le(header, 2, tag);
	fcvm_store_le(header + 2, 4, size);
	fcvm_buffer_append(out, header, sizeof(header));
	fcvm_buffer_append(out, bytes, size);
}

void fcvm_put_number(struct fcvm_buffer *out, uint16_t tag, uint64_t value)
{
	uint8_t bytes[8];

	fcvm_store_le(bytes, sizeof(bytes), value);
	fcvm_put_bytes(out, tag, bytes, sizeof(bytes));
}

void fcvm_put_text(struct fcvm_buffer *out, uint16_t tag, const char *text)
{
	if (text)
		fcvm_put_bytes(out, tag, text, strlen(text));
}

bool fcvm_next_field(struct fcvm_bytes *fields, struct fcvm_field *ret_field)
{
	if (fields->length < FIELD_HEADER_SIZE)
		return false;
	size_t length = fcvm_load_le(fields->data + 2, 4);

	if (length > fields->length - FIELD_HEADER_SIZE)
		return false;
	ret_field->tag = (uint16_t)fcvm_load_le(fields->data, 2);
	ret_field->value = (struct fcvm_bytes){ fields->data + FIELD_HEADER_SIZE, length };
	fields->data += FIELD_HEADER_SIZE + length;
	fields->length -= FIELD_HEADER_SIZE + length;
	return true;
}

bool fcvm_next_tagged(struct fcvm_bytes *fields, uint16_t tag, struct fcvm_bytes *ret_value)
{
	for (struct fcvm_field field; fcvm_next_field(fields, &field);) {
		if (field.tag == tag) {
			*ret_value = field.value;
			return true;
		}
	}
	return false;
}

struct fcvm_bytes fcvm_get_bytes(struct fcvm_bytes fields, uint16_t tag)
{
	struct fcvm_bytes value = { 0 };

	fcvm_next_tagged(&fields, tag, &value);
	return value;
}

uint64_t fcvm_get_number(struct fcvm_bytes fields, uint16_t tag, uint64_t fallback)
{
	struct fcvm_bytes value = fcvm_get_bytes(fields, tag);

	return value.length == 8 ? fcvm_load_le(value.data, 8) : fallback;
}

void fcvm_get_text(struct fcvm_bytes fields, uint16_t tag, char *text, size_t size)
{
	struct fcvm_bytes value = fcvm_get_bytes(fields, tag);
	size_t length = MIN(value.length, size - 1);

	if (length > 0)
		memcpy(text, value.data, length);
	text[length] = '\0';
}

void fcvm_get_texts(struct fcvm_bytes fields, uint16_t tag, struct fcvm_list *texts)
{
	for (struct fcvm_bytes text; fcvm_next_tagged(&fields, tag, &text);)
		fcvm_list_add_bytes(texts, (const char *)text.data, text.length);
}

void fcvm_put_texts(struct fcvm_buffer *out, uint16_t tag, const struct fcvm_list *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		fcvm_put_text(out, tag, texts->items[i]);
	out->failed |= texts->failed;
}
