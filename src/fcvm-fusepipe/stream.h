/* The stream to the client. One thread at a time may read, and any may write. */
#pragma once

#include <sys/uio.h>

#include "core/buffer.h"
#include "core/error.h"
#include "core/fusepipe.h"

void stream_open(int input, int output);

int stream_input(void);

/* True if bytes have been read already that belong to the next request. */
bool stream_has_read_ahead(void);

/* Replaces `request` with the next one. Returns 0 at the stream's end, and otherwise 1. */
int stream_read(struct fcvm_buffer *request, struct fcvm_error *err);

/* Sends one message. If the client has gone, that is for the reader to find. Changes `parts`. */
void stream_write(struct iovec *parts, int count);

/*
 * For messages that libfuse does not know. A notice has a `unique` of 0, and its code as `error`.
 */
void stream_send(uint64_t unique, int32_t error, const void *body, size_t size);
