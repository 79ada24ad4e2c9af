/*
 * Reads and writes that never block, on a descriptor that other processes may share. Its O_NONBLOCK
 * is theirs too, and so is not ours to set.
 */
#pragma once

#include "core/base.h"

struct fcvm_endpoint {
	int fd;	  /* to poll; negative once closed */
	int twin; /* if open: the same pipe or terminal, opened again without blocking */
	bool is_socket;
	bool may_block; /* there is no other way than to poll first and to write little */
};

/* Takes `fd`, which may be negative. One that is not `shared` must be non-blocking already. */
void fcvm_endpoint_init(struct fcvm_endpoint *endpoint, int fd, bool for_writing, bool shared);
void fcvm_endpoint_close(struct fcvm_endpoint *endpoint);

/* A copy of `fd` for a confined process, which could not open a terminal's twin itself. */
int fcvm_endpoint_copy(int fd, bool for_writing);

/* Both return a count or a negative errno, which is -EAGAIN where they would have blocked. */
ssize_t fcvm_endpoint_read(const struct fcvm_endpoint *endpoint, void *bytes, size_t size);
ssize_t fcvm_endpoint_write(const struct fcvm_endpoint *endpoint, const void *bytes, size_t size);
