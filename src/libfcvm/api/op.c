#include "api/op.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "core/clock.h"
#include "core/io.h"
#include "core/protocol.h"

void *fcvm_op_new(const struct fcvm_op_kind *kind)
{
	struct fcvm_op *op = calloc(1, kind->size);

	if (op) {
		op->kind = kind;
		op->awaited = op->epoll = op->done = -1;
	}
	return op;
}

static int watch(const struct fcvm_op *op, int fd)
{
	struct epoll_event readable = { EPOLLIN };

	return op->epoll < 0 || epoll_ctl(op->epoll, EPOLL_CTL_ADD, fd, &readable) == 0
		       ? 0
		       : fcvm_errno();
}

int fcvm_op_await(struct fcvm_op *op, int fd)
{
	int r = watch(op, fd);

	if (r < 0)
		return fcvm_fail_code(&op->error, r, "watch a descriptor");
	op->awaited = fd;
	return 0;
}

/* Closing a descriptor would not do that while another process has a copy. */
static void stop_awaiting(struct fcvm_op *op)
{
	if (op->epoll >= 0)
		epoll_ctl(op->epoll, EPOLL_CTL_DEL, op->awaited, NULL);
	op->awaited = -1;
}

struct fcvm_op *fcvm_op_begin(struct fcvm_op *op, int outcome)
{
	if (op->awaited >= 0)
		return op;
	op->result = outcome;
	op->kind->release(op);
	if (op->done >= 0)
		eventfd_write(op->done, 1);
	return op;
}

int fcvm_op_conclude(struct fcvm_op *op, struct fcvm_exit exit)
{
	op->error = exit.error;
	return exit.status == FCVM_EXIT_FAILURE && exit.error.message[0] ? -EIO : exit.status;
}

struct fcvm_op *fcvm_op_refuse(int code, const char *message)
{
	static const struct fcvm_op_kind kind = { sizeof(struct fcvm_op) };
	struct fcvm_op *op = fcvm_op_new(&kind);

	if (op)
		op->result = fcvm_fail(&op->error, code, "%s", message);
	return op;
}

int fcvm_op_refuse_option(const char *word, struct fcvm_error *err)
{
	return fcvm_fail(err, -EINVAL,
			 "\"%.200s\" is not an option here, or lacks its value; see libfcvm(3)",
			 word);
}

int fcvm_op_wait(struct fcvm_op *op, int timeout_ms, struct fcvm_error *err)
{
	int64_t deadline_ms = timeout_ms < 0 ? FCVM_NEVER : fcvm_now_ms() + timeout_ms;

	if (!op)
		return fcvm_fail_memory(err);
	while (op->awaited >= 0) {
		int r = fcvm_wait_fd(op->awaited, POLLIN, deadline_ms);

		if (r == -ETIMEDOUT)
			return fcvm_fail(err, r, "it did not end within %d ms", timeout_ms);
		if (r < 0)
			return fcvm_fail_code(err, r, "wait");
		stop_awaiting(op);
		fcvm_op_begin(op, op->kind->step(op));
	}
	*err = op->error;
	/* That is how the caller tells that it goes on. */
	return op->result == -ETIMEDOUT ? -EIO : op->result;
}

int fcvm_op_cause(const struct fcvm_op *op)
{
	if (!op)
		return -ENOMEM;
	if (op->awaited >= 0 || op->result >= 0)
		return 0;
	return op->cause ?: op->result;
}

const char *fcvm_op_warning(const struct fcvm_op *op, size_t index)
{
	return op && index < op->warnings.count ? op->warnings.items[index] : NULL;
}

int fcvm_op_fd(struct fcvm_op *op)
{
	if (!op || op->epoll >= 0)
		return op ? op->epoll : -ENOMEM;
	op->done = eventfd(op->awaited < 0, EFD_CLOEXEC);
	op->epoll = op->done < 0 ? -1 : epoll_create1(EPOLL_CLOEXEC);
	int r = op->epoll < 0 ? fcvm_errno() : watch(op, op->done);

	if (r == 0 && op->awaited >= 0)
		r = watch(op, op->awaited);
	if (r == 0)
		return op->epoll;
	fcvm_close(&op->done);
	fcvm_close(&op->epoll);
	return r;
}

void fcvm_op_free(struct fcvm_op *op)
{
	if (!op)
		return;
	if (op->awaited >= 0)
		op->kind->release(op);
	fcvm_close(&op->epoll);
	fcvm_close(&op->done);
	fcvm_list_free(&op->warnings);
	free(op);
}

int fcvm_op_finish(struct fcvm_op *op, int timeout_ms, struct fcvm_error *err)
{
	int r = fcvm_op_wait(op, timeout_ms, err);

	fcvm_op_free(op);
	return r;
}
