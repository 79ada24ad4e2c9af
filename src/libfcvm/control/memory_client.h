/* A VM's connection to the server that supplies its memory. The server counts it as a user. */
#pragma once

#include "store/server.h"

#define FCVM_MEMORY_CLIENT_ANSWER_LIMIT_MS 60000

/* For a request that may take a copy of all of a large VM's memory. */
#define FCVM_MEMORY_CLIENT_COPY_LIMIT_MS 1800000

struct fcvm_memory_client {
	int fd;	    /* readable once the server has failed or gone */
	int handle; /* the file to map, or for userfaultfd the directory with the socket */
	enum fcvm_delivery delivery;
	pid_t pid;
	int requests; /* open if the server is that of a family of forks: see forks.h */
};

#define FCVM_MEMORY_CLIENT_INIT                                                                    \
	{                                                                                          \
		.fd = -1, .handle = -1, .requests = -1                                             \
	}

/* Connects to the server with that directory. */
int fcvm_memory_client_connect(int dirfd, struct fcvm_memory_client *client,
			       struct fcvm_error *err);

/*
 * Starts `program` with `option` as a new server of `snapshot`, to last while it is used. It notes
 * its reads in `trace_fd`, unless that is negative.
 */
int fcvm_memory_client_start(const struct fcvm_snapshot *snapshot, const char *program,
			     const char *option, int trace_fd, struct fcvm_memory_client *client,
			     struct fcvm_error *err);

/* Waits for the answer to a request. If `ret_handle` is not NULL, it is the memory as a file. */
int fcvm_memory_client_await(int fd, int64_t limit_ms, int *ret_handle, struct fcvm_error *err);

/* Connects to a server of `snapshot`. If there is none, starts `program`, to last while used. */
int fcvm_memory_client_obtain(const struct fcvm_store *store, const struct fcvm_snapshot *snapshot,
			      enum fcvm_delivery delivery, const char *program,
			      struct fcvm_memory_client *client, struct fcvm_error *err);

/* If the server has failed or gone, says so and returns true. */
bool fcvm_memory_client_has_failed(const struct fcvm_memory_client *client,
				   struct fcvm_error *ret_why);
void fcvm_memory_client_close(struct fcvm_memory_client *client);

/* The server's side of a connection. Each says all that it ever will. */
int fcvm_memory_client_welcome(int fd, enum fcvm_delivery delivery, int handle);
int fcvm_memory_client_welcome_to_family(int fd, int requests);
void fcvm_memory_client_refuse(int fd, const char *why);
