/* A server's WebSocket frames on their way through a mask. They keep their sizes. */
#pragma once

#include "mask.h"

struct websocket {
	/* Headers wait here for the payloads that the mask lets go. */
	struct fcvm_buffer headers, payloads;
	uint64_t to_read, to_write; /* of the present frame's payload */
	bool ends_message;
};

/* Consumes all of `input` but for an incomplete header. */
void websocket_feed(struct websocket *socket, struct mask *mask, struct fcvm_buffer *input,
		    struct fcvm_buffer *out);
void websocket_free(struct websocket *socket);
