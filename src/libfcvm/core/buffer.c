#include "core/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"

uint8_t *fcvm_buffer_reserve(struct fcvm_buffer *buffer, size_t size)
{
	if (buffer->failed || size > SIZE_MAX / 4 - buffer->length) {
		buffer->failed = true;
		return NULL;
	}
	size_t consumed = buffer->storage ? (size_t)(buffer->data - buffer->storage) : 0;
	size_t needed = buffer->length + size;

	if (buffer->storage && consumed + needed <= buffer->capacity)
		return buffer->data + buffer->length;

	/* Keeping half of the storage free makes the moves cost O(1) a byte. */
	if (!buffer->storage || needed > buffer->capacity / 2) {
		size_t capacity = MAX(2 * needed, 256);
		uint8_t *storage = realloc(buffer->storage, capacity);

		if (!storage) {
			buffer->failed = true;
			return NULL;
		}
		buffer->storage = storage;
		buffer->capacity = capacity;
	}
	if (consumed > 0)
		memmove(buffer->storage, buffer->storage + consumed, buffer->length);
	buffer->data = buffer->storage;
	return buffer->data + buffer->length;
}

void fcvm_buffer_append(struct fcvm_buffer *buffer, const void *bytes, size_t size)
{
	uint8_t *end = size > 0 ? fcvm_buffer_reserve(buffer, size) : NULL;

	if (!end)
		return;
	memcpy(end, bytes, size);
	buffer->length += size;
}

void fcvm_buffer_append_text(struct fcvm_buffer *buffer, const char *text)
{
	fcvm_buffer_append(buffer, text, strlen(text));
}

void fcvm_buffer_printf(struct fcvm_buffer *buffer, const char *format, ...)
{
	char *text;
	va_list args;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0) {
		buffer->failed = true;
		return;
	}
	fcvm_buffer_append(buffer, text, (size_t)length);
	free(text);
}

char *fcvm_buffer_text(struct fcvm_buffer *buffer)
{
	uint8_t *end = fcvm_buffer_reserve(buffer, 1);

	if (!end)
		return NULL;
	*end = '\0';
	return (char *)buffer->data;
}

ssize_t fcvm_buffer_read(struct fcvm_buffer *buffer, int fd, size_t size)
{
	uint8_t *end = fcvm_buffer_reserve(buffer, size);

	if (!end)
		return -ENOMEM;
	ssize_t count = TEMP_FAILURE_RETRY(read(fd, end, size));
	if (count < 0)
		return fcvm_errno();
	buffer->length += (size_t)count;
	return count;
}

void fcvm_buffer_consume(struct fcvm_buffer *buffer, size_t size)
{
	buffer->length -= size;
	buffer->data = buffer->length > 0 ? buffer->data + size : buffer->storage;
}

void fcvm_buffer_free(struct fcvm_buffer *buffer)
{
	free(buffer->storage);
	*buffer = (struct fcvm_buffer){ 0 };
}
