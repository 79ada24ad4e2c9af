/* Bytes and descriptors over a Unix socket. */
#pragma once

#include "core/buffer.h"

#define FCVM_MAX_PASSED_FDS 32

struct fcvm_passed_fds {
	int fds[FCVM_MAX_PASSED_FDS];
	size_t count;
};

/* Sends all of `bytes`, and with them `passed` unless it is NULL. Raises no SIGPIPE. */
int fcvm_socket_send(int fd, const struct fcvm_buffer *bytes, const struct fcvm_passed_fds *passed);

/* One read onto the end of `input`. Descriptors beyond the room in `passed` are closed. */
ssize_t fcvm_socket_receive(int fd, struct fcvm_buffer *input, struct fcvm_passed_fds *passed);

void fcvm_passed_fds_close(struct fcvm_passed_fds *passed);
