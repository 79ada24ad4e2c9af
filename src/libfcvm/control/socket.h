/* Unix stream sockets named within a directory, however long the path to that is. */
#pragma once

#include "core/passing.h"

/* Both return the descriptor. The listener is non-blocking. */
int fcvm_socket_listen(int dirfd, const char *name);
int fcvm_socket_connect(int dirfd, const char *name);

enum fcvm_peer {
	FCVM_PEER_USER, /* this process's, or root */
	FCVM_PEER_VMM,	/* those, or the user that root has given a VMM */
};

/* Hangs up on any other peer, and then fails with -ECONNABORTED. `flags` are accept4(2)'s. */
int fcvm_socket_accept(int listener, enum fcvm_peer expected, int flags);

int fcvm_socket_connect_datagrams(const char *path);

/* At a path that a user chose. A socket there that nobody listens on is replaced. */
int fcvm_socket_listen_at_path(const char *path);
