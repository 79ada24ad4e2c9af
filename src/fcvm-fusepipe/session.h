/* The conversation with the client: its opening, and the way of each request to its answer. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"
#include "core/fusepipe.h"

int session_open(struct fcvm_error *err);

/* As check_request(), for the next request of this session. */
int session_check(const struct fcvm_fuse_request *request, struct fcvm_error *err);

/* True for one that must be served before any that follows it. None of them waits for long. */
bool session_needs_order(const struct fcvm_fuse_request *request);

/* For one that has passed the check. It may change the request. */
void session_serve(struct fcvm_fuse_request *request);

/* The client's first request, or nothing yet. */
const struct fcvm_buffer *session_greeting(void);

/* Serves the first request of an earlier session again, and keeps the answer from the client. */
int session_resume(const uint8_t *bytes, size_t size);
