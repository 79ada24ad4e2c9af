/* A pool's own process: its members, its claims, and the signals that end it. */
#pragma once

#include "child/child.h"
#include "members.h"

struct pool {
	struct fcvm_store store;

	/* The command sets these. With a memory server, the pool lasts as long as that does. */
	struct fcvm_child server;
	struct fcvm_list chain;
	bool is_for_pods;

	struct members members;
	struct fcvm_list settings;
	int signals, listener;
	int stop_signal; /* that has just come */
	bool is_announced;
};

#define POOL_INIT                                                                                  \
	{                                                                                          \
		FCVM_STORE_INIT, FCVM_CHILD_INIT, .listener = -1                                   \
	}

/* Opens the store, and holds the signals back from here on. */
int pool_prepare(struct pool *pool, struct fcvm_error *err);

/* Claims come to a socket in the directory `home`. */
int pool_listen(struct pool *pool, int home, struct fcvm_error *err);

/* Prints this process's id once `size` members are ready. */
int pool_run(struct pool *pool, size_t size, struct fcvm_error *err);
void pool_free(struct pool *pool);
