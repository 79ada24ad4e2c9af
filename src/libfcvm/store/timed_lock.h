/* Waiting for a lock whose holder may have been stopped. */
#pragma once

#include "core/base.h"

/* As flock(2) with LOCK_SH or LOCK_EX. Returns a negative errno, which may be -ETIMEDOUT. */
int fcvm_lock_within(int fd, int operation, int64_t limit_ms);
