/* One disk being served, and what its runner asks. fcvm-disk(1) has the requests. */
#pragma once

#include "merger.h"
#include "requests.h"

struct server {
	struct fcvm_stack stack;
	struct trimmer trimmer;
	struct merger merger;
	struct requests requests;
	int control; /* a runner's socket, or an input that only ends */
	bool has_runner;
};

/* Tells a runner how its request, or the server's start, has ended. `passed_fd` may be negative. */
void server_answer(int control, int result, const struct fcvm_error *err, int passed_fd);

/* Returns, having flushed, when `control` ends. */
int server_run(struct server *server, struct fcvm_error *err);
