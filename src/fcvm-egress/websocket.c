#include "websocket.h"

#define IS_FINAL 0x80
#define IS_MASKED 0x80
#define LENGTH_BITS 0x7f
#define KEY_SIZE 4

/* Only a flood of empty frames gets there. */
#define MAX_WAITING_HEADERS (256 * FCVM_KIB)

/* Returns its size, or 0 if it is not all there. RFC 6455 has the layout. */
static size_t read_header(const struct fcvm_buffer *bytes, uint64_t *ret_length)
{
	if (bytes->length < 2)
		return 0;
	uint64_t length = bytes->data[1] & LENGTH_BITS;
	size_t digits = length == 127 ? 8 : length == 126 ? 2 : 0;
	size_t size = 2 + digits + (bytes->data[1] & IS_MASKED ? KEY_SIZE : 0);

	if (bytes->length < size)
		return 0;
	for (size_t i = 0; i < digits; i++)
		length = (i == 0 ? 0 : length << 8) | bytes->data[2 + i];
	*ret_length = length;
	return size;
}

static void move(struct fcvm_buffer *from, size_t size, struct fcvm_buffer *to)
{
	fcvm_buffer_append(to, from->data, size);
	fcvm_buffer_consume(from, size);
}

static void write_frames(struct websocket *socket, struct fcvm_buffer *out)
{
	for (size_t size = 1; size > 0;) {
		if (socket->to_write == 0) {
			size = read_header(&socket->headers, &socket->to_write);
			move(&socket->headers, size, out);
		} else {
			size = MIN(socket->to_write, socket->payloads.length);
			socket->to_write -= size;
			move(&socket->payloads, size, out);
		}
	}
}

void websocket_feed(struct websocket *socket, struct mask *mask, struct fcvm_buffer *input,
		    struct fcvm_buffer *out)
{
	while (input->length > 0) {
		size_t size = MIN(socket->to_read, input->length);

		if (size > 0) {
			mask_feed(mask, (struct fcvm_bytes){ input->data, size },
				  &socket->payloads);
			fcvm_buffer_consume(input, size);
			socket->to_read -= size;
		} else if ((size = read_header(input, &socket->to_read)) > 0) {
			socket->ends_message = input->data[0] & IS_FINAL;
			move(input, size, &socket->headers);
		} else {
			break;
		}
		if (socket->to_read == 0 && socket->ends_message)
			mask_flush(mask, &socket->payloads);
	}
	write_frames(socket, out);
	out->failed |= socket->headers.failed || socket->payloads.failed ||
		       socket->headers.length > MAX_WAITING_HEADERS;
}

void websocket_free(struct websocket *socket)
{
	fcvm_buffer_free(&socket->headers);
	fcvm_buffer_free(&socket->payloads);
}
