/* One HTTP request at a time to the guest's loopback, which passes with 2xx or 3xx. */
#pragma once

#include "core/frame.h"
#include "core/loop.h"

typedef void http_probe_listener(void *object, bool passed);

struct http_probe {
	int fd; /* negative between requests */
	uint16_t port;
	struct fcvm_bytes request;
	int64_t deadline_ms;
	http_probe_listener *conclude;
	void *object;

	struct fcvm_buffer answer;
	bool uses_ipv6, has_asked;
};

/* `order` has the port and the request, and must stay until `conclude` has been called. */
void http_probe_begin(struct http_probe *probe, struct fcvm_bytes order, int64_t deadline_ms,
		      http_probe_listener *conclude, void *object);

/* Returns when the loop must wake next. */
int64_t http_probe_watch(struct http_probe *probe, struct fcvm_loop *loop);
