/*
 * A growing queue of bytes. All zeros is an empty one.
 *
 * A failed allocation sticks in `failed`, so a caller appends freely and checks once.
 */
#pragma once

#include "core/base.h"

struct fcvm_buffer {
	uint8_t *data; /* the first unconsumed byte */
	size_t length;
	uint8_t *storage;
	size_t capacity;
	bool failed;
};

/* Room for `size` bytes after the end, or NULL. The caller adds what it used to `length`. */
uint8_t *fcvm_buffer_reserve(struct fcvm_buffer *buffer, size_t size);
void fcvm_buffer_append(struct fcvm_buffer *buffer, const void *bytes, size_t size);
void fcvm_buffer_append_text(struct fcvm_buffer *buffer, const char *text);
void fcvm_buffer_printf(struct fcvm_buffer *buffer, const char *format, ...) FCVM_PRINTF(2, 3);

/* The contents as a string that the buffer owns, or NULL if an allocation failed. */
char *fcvm_buffer_text(struct fcvm_buffer *buffer);

/* One read(2) of up to `size` bytes onto the end. Returns the count or a negative errno. */
ssize_t fcvm_buffer_read(struct fcvm_buffer *buffer, int fd, size_t size);

void fcvm_buffer_consume(struct fcvm_buffer *buffer, size_t size);
void fcvm_buffer_free(struct fcvm_buffer *buffer);

#define FCVM_AUTO_BUFFER FCVM_CLEANUP(fcvm_buffer_free)
