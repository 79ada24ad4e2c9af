/*
 * The proxy takes over the stock shim's address:
 *
 *	NAME		a symbolic link to NAME.fcvm
 *	NAME.fcvm	the proxy's socket
 *	NAME.runc	the stock shim's socket, which was NAME
 *
 * So every record of the address stays true, whichever release of containerd keeps it and wherever,
 * and the stock shim still finds out by itself whether a pod has a shim.
 */
#pragma once

#include <limits.h>

#include "core/error.h"

struct sockets {
	int dirfd;
	char public[NAME_MAX], proxy[NAME_MAX], stock[NAME_MAX];
};

#define SOCKETS_INIT                                                                               \
	{                                                                                          \
		.dirfd = -1                                                                        \
	}

int sockets_open(const char *path, struct sockets *sockets, struct fcvm_error *err);
void sockets_close(struct sockets *sockets);

/*
 * Returns a descriptor that holds the lock which the functions below need. A name is used again
 * when a container restarts, so one shim's end can overlap the next one's start.
 */
int sockets_lock(const struct sockets *sockets);

bool sockets_are_taken_over(const struct sockets *sockets);

/* Returns the proxy's listener. */
int sockets_take_over(const struct sockets *sockets, struct fcvm_error *err);

/* Leaves the socket of a new stock shim that has no proxy yet. */
void sockets_remove(const struct sockets *sockets);

#define AUTO_SOCKETS FCVM_CLEANUP(sockets_close)
