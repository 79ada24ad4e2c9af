/* Unix stream sockets named within a directory, however long the path to that is. */
#pragma once

#include "core/buffer.h"

#define FCVM_MAX_PASSED_FDS 3

struct fcvm_passed_fds {
	int fds[FCVM_MAX_PASSED_FDS];
	size_t count;
};

/* Both return the descriptor. The listener is non-blocking. */
int fcvm_socket_listen(int dirfd, const char *name);
int fcvm_socket_connect(int dirfd, const char *name);

enum fcvm_peer {
	FCVM_PEER_USER, /* this process's, or root */
	FCVM_PEER_VMM,	/* those, or the user that root has given a VMM */
};

/* Hangs up on any other peer, and then fails with -ECONNABORTED. `flags` are accept4(2)'s. */
int fcvm_socket_accept(int listener, enum fcvm_peer expected, int flags);

/* At a path that a user chose. A socket there that nobody listens on is replaced. */
int fcvm_socket_listen_at_path(const char *path);

/* Sends all of `bytes`, and with them `passed` unless it is NULL. Raises no SIGPIPE. */
int fcvm_socket_send(int fd, const struct fcvm_buffer *bytes, const struct fcvm_passed_fds *passed);

/* One read onto the end of `input`. Descriptors beyond the room in `passed` are closed. */
ssize_t fcvm_socket_receive(int fd, struct fcvm_buffer *input, struct fcvm_passed_fds *passed);

void fcvm_passed_fds_close(struct fcvm_passed_fds *passed);
