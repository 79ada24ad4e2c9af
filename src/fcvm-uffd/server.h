/* The main thread: who uses the server, and when it ends. */
#pragma once

#include "source.h"
#include "store/server.h"

struct user;

struct server {
	struct source source;
	struct working_set working_set;
	enum fcvm_delivery delivery;
	int handle; /* what a runner is given */
	int signals;

	/* Any may be negative. The last is for Firecrackers that are not fcvm's. */
	int runner_listener, vmm_listener, public_listener;

	struct user *users;
	size_t capacity; /* in VMs */
	bool ends_when_unused;
};

/* Works out from the limit on open files how many VMs it can serve at once. */
int server_set_capacity(struct server *server, struct fcvm_error *err);

/* Takes `fd`, a connection from a runner. */
void server_add_runner(struct server *server, int fd);

/* Returns when it is told to and has no users, or with a failure that they have been told of. */
int server_run(struct server *server, struct fcvm_error *err);
