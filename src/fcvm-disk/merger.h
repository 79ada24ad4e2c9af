/* Keeps the stack shallow, on a thread of its own. */
#pragma once

#include "layer/merge.h"

struct merger {
	struct fcvm_stack *stack;
	pthread_t thread;
	bool has_thread;
};

/* After a seal: starts a merge if the stack is deep, and none is running. */
void merger_consider(struct merger *merger);

/* Before one: returns once there is room for another layer. */
int merger_make_room(struct merger *merger, struct fcvm_error *err);
