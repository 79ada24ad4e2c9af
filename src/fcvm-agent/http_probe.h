/* One HTTP request at a time to the guest's loopback, which passes with 2xx or 3xx. */
#pragma once

#include "core/frame.h"
#include "core/loop.h"

/* `order` has the port and the request, and must stay until `conclude` has been called. */
void http_probe_begin(struct fcvm_bytes order, int64_t deadline_ms, void (*conclude)(bool passed));

/* Returns when the loop must wake next. */
int64_t http_probe_watch(struct fcvm_loop *loop);
