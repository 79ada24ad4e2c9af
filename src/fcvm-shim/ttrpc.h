/*
 * ttrpc's frames, on blocking sockets. A frame is a header and a message, and a response names the
 * stream of its request.
 */
#pragma once

#include <sys/types.h>

#include "core/buffer.h"
#include "core/frame.h"

/* ttrpc's own limit. */
#define TTRPC_MAX_MESSAGE (4 * FCVM_MIB)

/* gRPC's codes. */
enum ttrpc_status {
	TTRPC_DEADLINE_EXCEEDED = 4,
	TTRPC_RESOURCE_EXHAUSTED = 8,
	TTRPC_UNAVAILABLE = 14,
};

struct ttrpc_frame {
	struct fcvm_buffer bytes; /* with the header */
	size_t unread;		  /* the whole of a message that is over the limit */
};

/* Fills in a zeroed frame, which the caller frees even on failure. At the end it gives -EPIPE. */
int ttrpc_read(int fd, struct ttrpc_frame *frame);

/*
 * Also copies what is unread from `source`, in pieces. The receiver then refuses that one message,
 * whereas containerd would take a closed connection for the death of its container.
 */
int ttrpc_write(int fd, const struct ttrpc_frame *frame, int source);

/* The message of a request. It is empty for any other frame, and for one over the limit. */
struct fcvm_bytes ttrpc_request_of(const struct ttrpc_frame *frame);

/* These fill in a zeroed `response`. */
void ttrpc_answer(const struct ttrpc_frame *request, const struct fcvm_buffer *payload,
		  struct ttrpc_frame *response);
void ttrpc_refuse(const struct ttrpc_frame *request, enum ttrpc_status code, const char *reason,
		  struct ttrpc_frame *response);

struct ttrpc_client {
	int fd;
	uint32_t call_count;
};

/* Appends the response's payload to `result`. A refusal gives -EREMOTEIO. */
int ttrpc_call(struct ttrpc_client *client, const char *service, const char *method,
	       const struct fcvm_buffer *payload, struct fcvm_buffer *result);

/* Returns the process that answers on a new connection. */
pid_t ttrpc_ping(int fd, int64_t deadline_ms);

void ttrpc_frame_free(struct ttrpc_frame *frame);

#define AUTO_FRAME FCVM_CLEANUP(ttrpc_frame_free)
