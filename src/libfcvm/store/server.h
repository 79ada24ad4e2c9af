/*
 * Running memory servers in the store. Each has a directory, which it keeps locked, with its
 * sockets and with hard links to the files of its snapshot.
 */
#pragma once

#include <sys/types.h>

#include "store/snapshot.h"

#define FCVM_SERVER_SOCKET "server.sock"
#define FCVM_SERVER_UFFD_SOCKET "uffd.sock"

enum fcvm_delivery {
	FCVM_DELIVERY_SHARED, /* as a file that each VMM maps */
	FCVM_DELIVERY_UFFD,   /* through Firecracker's userfaultfd */
};

const char *fcvm_delivery_name(enum fcvm_delivery delivery);
int fcvm_delivery_parse(const char *name, enum fcvm_delivery *ret, struct fcvm_error *err);

/* Fills a stage for this process, which users know by `pid`. `tag` may be NULL. */
int fcvm_server_describe(const struct fcvm_stage *stage, const struct fcvm_snapshot *snapshot,
			 const char *tag, enum fcvm_delivery delivery, pid_t pid,
			 struct fcvm_error *err);

/* Returns the directory of the server that is known by `pid`. */
int fcvm_server_find(const struct fcvm_store *store, pid_t pid);

/* Opens a server's directory as the snapshot that it serves. The caller frees `*ret_tag`. */
int fcvm_server_open(const struct fcvm_store *store, pid_t pid, struct fcvm_snapshot *snapshot,
		     char **ret_tag, struct fcvm_error *err);

/* True if the server with that directory delivers `snapshot` in that way. */
bool fcvm_server_offers(int dirfd, const struct fcvm_snapshot *snapshot,
			enum fcvm_delivery delivery);

/* Calls `visit` with each server's directory, alive or not, until it returns other than 0. */
typedef int fcvm_server_visitor(const char *name, int dirfd, void *context);
int fcvm_server_walk(const struct fcvm_store *store, fcvm_server_visitor *visit, void *context);

/* Removes the directories of those that were killed. */
void fcvm_server_sweep(const struct fcvm_store *store);
