/*
 * A few io_urings that can only read, write and sync, which threads take turns with. What a ring
 * does is out of a seccomp filter's sight, so these are made before the filter, and that refuses
 * to make more. Whoever gets none uses plain calls, as all do with FCVM_NO_IO_URING set.
 */
#pragma once

#include <liburing.h>
#include <stdatomic.h>

#include "core/base.h"

#define FCVM_MAX_RINGS 4

/* All zeros is a set with none. */
struct fcvm_rings {
	struct io_uring items[FCVM_MAX_RINGS];
	atomic_bool is_free[FCVM_MAX_RINGS];
};

void fcvm_rings_open(struct fcvm_rings *rings, size_t count, unsigned entries);

/* NULL if none is free, or if `rings` is. */
struct io_uring *fcvm_rings_take(struct fcvm_rings *rings);

/* It must be empty. One that is not is for io_uring_queue_exit(3) instead. */
void fcvm_rings_give_back(struct fcvm_rings *rings, struct io_uring *ring);
void fcvm_rings_close(struct fcvm_rings *rings);

#define FCVM_AUTO_RINGS FCVM_CLEANUP(fcvm_rings_close)
