/* An operation waits for one descriptor at a time, and takes a step whenever that is readable. */
#pragma once

#include "core/process.h"

struct fcvm_op_kind {
	size_t size; /* of a struct that starts with a struct fcvm_op */

	/* Returns the result, or what fcvm_op_await() does. */
	int (*step)(struct fcvm_op *op);

	/* Gives up what the operation holds, and so cancels it. It is called once. */
	void (*release)(struct fcvm_op *op);
};

struct fcvm_op {
	const struct fcvm_op_kind *kind;
	int awaited; /* the kind's own; negative once the operation is done */
	int result;
	int cause; /* of a result of -EIO, if a program has said; else 0 */
	struct fcvm_error error;
	struct fcvm_list warnings;

	/* For fcvm_op_fd(), which must give the same descriptor throughout. */
	int epoll, done;
};

/* Zeroed but for its struct fcvm_op, or NULL. */
void *fcvm_op_new(const struct fcvm_op_kind *kind);

/* Has the next step taken when `fd` is readable. */
int fcvm_op_await(struct fcvm_op *op, int fd);

/* Takes the `outcome` of the operation's beginning, as if of a step. Returns `op`. */
struct fcvm_op *fcvm_op_begin(struct fcvm_op *op, int outcome);

/* Returns the result of an operation that has waited for a process. */
int fcvm_op_conclude(struct fcvm_op *op, struct fcvm_exit exit);

/* An operation that has failed already. */
struct fcvm_op *fcvm_op_refuse(int code, const char *message);

int fcvm_op_refuse_option(const char *word, struct fcvm_error *err);
