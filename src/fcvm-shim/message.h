/* protobuf-c's messages, with fcvm's buffers and scopes. */
#pragma once

#include "core/buffer.h"
#include "shim.pb-c.h"

static inline void message_free_at(void *pointer)
{
	protobuf_c_message_free_unpacked(*(ProtobufCMessage **)pointer, NULL);
}

#define AUTO_MESSAGE FCVM_CLEANUP(message_free_at)

/* Appends to `out`, and returns all that it then holds. */
static inline ProtobufCBinaryData message_pack(const ProtobufCMessage *message,
					       struct fcvm_buffer *out)
{
	uint8_t *end = fcvm_buffer_reserve(out, protobuf_c_message_get_packed_size(message));

	if (end)
		out->length += protobuf_c_message_pack(message, end);
	return (ProtobufCBinaryData){ out->length, out->data };
}
