/*
 * One turn of poll(2) at a time. Before each turn, every object says afresh what it waits for, so
 * there are no registrations to keep in step with its state. An object that has said so must stay
 * allocated until the turn ends.
 */
#pragma once

#include <poll.h>

#include "core/buffer.h"

typedef void fcvm_loop_handler(void *object, short events);

struct fcvm_loop {
	struct fcvm_buffer polled; /* of struct pollfd */
	struct fcvm_buffer handlers;
};

/*
 * `fd` is where the object keeps its descriptor. Nothing is watched if it is negative, and the
 * handler is not called if an earlier one in the turn has changed it.
 */
void fcvm_loop_watch(struct fcvm_loop *loop, const int *fd, short events,
		     fcvm_loop_handler *handler, void *object);

/* A handler whose object is a bool. */
void fcvm_loop_set_flag(void *flag, short events);

/* Waits for an event or the deadline, calls the handlers in order, and forgets them. */
int fcvm_loop_turn(struct fcvm_loop *loop, int64_t deadline_ms);
void fcvm_loop_free(struct fcvm_loop *loop);
