/* All the guest's connections to names. Each has a thread. */
#pragma once

#include "core/base.h"

/* A handler of the loop, whose object is a listener's descriptor. */
void connections_accept(void *fd, short events);

/* Ends those that the policy no longer allows. */
void connections_review(void);

/* Returns when none is left, or after that time. */
void connections_await_end(int64_t limit_ms);
