#include "api/task.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "api/op.h"
#include "core/channel.h"
#include "core/io.h"
#include "ops/subprocess.h"
#include "text/option.h"
#include "text/parse.h"

#define FIRST_STREAM_FD 3
#define MAX_OUTPUT_SIZE (1024 * FCVM_MIB)

_Static_assert(FCVM_SNAPSHOT_TAG_SIZE > FCVM_MAX_NAME_LENGTH, "every tag must fit");

struct task {
	struct fcvm_op op;
	struct fcvm_subprocess child;
	int output;
	bool may_print_nothing;
	char *ret_id, **ret_text, *ret_tag;
};

static int hand_over(const struct task *task, const char *output, struct fcvm_error *err)
{
	char *copy = task->ret_text ? strdup(output) : NULL;

	if (task->ret_text && !copy)
		return fcvm_fail_memory(err);
	if (task->ret_text)
		*task->ret_text = copy;
	if (task->ret_id)
		snprintf(task->ret_id, FCVM_IMAGE_ID_SIZE, "%.*s", (int)strcspn(output, "\n"),
			 output);
	if (task->ret_tag)
		snprintf(task->ret_tag, FCVM_SNAPSHOT_TAG_SIZE, "%.*s", (int)strcspn(output, "\n"),
			 output);
	return 0;
}

/* If the caller has reaped the program, what that wrote has to stand in for its status. */
static int conclude(struct fcvm_op *op)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	struct task *task = (struct task *)op;
	int status = fcvm_subprocess_reap(&task->child);

	lseek(task->output, 0, SEEK_SET);
	if (fcvm_read_to_end(task->output, MAX_OUTPUT_SIZE, &contents) < 0 ||
	    !fcvm_buffer_text(&contents))
		return fcvm_fail_memory(&op->error);
	fcvm_subprocess_last_words(&task->child, "", &op->error);
	op->cause = fcvm_subprocess_cause(&task->child);
	if (status == -ECHILD && (contents.length > 0 || task->may_print_nothing) && op->cause == 0)
		status = 0;
	fcvm_subprocess_list_warnings(&task->child, status != 0, &op->warnings);
	if (status != 0)
		return op->error.message[0] ? -EIO
					    : fcvm_fail(&op->error, -EIO, "its program was killed");
	return hand_over(task, fcvm_buffer_text(&contents), &op->error);
}

static void release(struct fcvm_op *op)
{
	struct task *task = (struct task *)op;

	fcvm_subprocess_close(&task->child);
	fcvm_close(&task->output);
}

bool fcvm_task_knows(const char *const *known, const char *option)
{
	while (*known && !fcvm_option_is_named(option, *known) &&
	       !(strchr(*known, '=') && fcvm_after_prefix(option, *known)))
		known++;
	return *known;
}

/* Sets the descriptors that follow the standard ones. Those that are negative become /dev/null. */
static void pass_streams(const int *streams, struct fcvm_list *argv, int *fds)
{
	memcpy(fds, streams, FCVM_STREAM_COUNT * sizeof(*fds));
	if (streams[STDIN_FILENO] >= 0)
		fcvm_list_printf(argv, "--input-fd=%d", FIRST_STREAM_FD + STDIN_FILENO);
	fcvm_list_printf(argv, "--output-fd=%d", FIRST_STREAM_FD + STDOUT_FILENO);
	fcvm_list_printf(argv, "--error-fd=%d", FIRST_STREAM_FD + STDERR_FILENO);
}

static int start(struct task *task, const struct fcvm_host *host,
		 const struct fcvm_task_order *order)
{
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	FCVM_AUTO_LIST struct fcvm_list last = { 0 };
	struct fcvm_error *err = &task->op.error;

	if (order->output && *order->output < 0)
		return fcvm_fail(err, -EBADF, "the archive needs a descriptor");
	fcvm_host_add_program(host, order->program, &argv);
	if (order->command)
		fcvm_list_add(&argv, order->command);
	for (const char *const *option = order->options; option && *option; option++) {
		if (!fcvm_task_knows(order->known, *option))
			return fcvm_op_refuse_option(*option, err);
		fcvm_list_printf(order->options_come_last ? &last : &argv, "--%s", *option);
	}
	if (order->own_option)
		fcvm_list_printf(&argv, "--%s%s", order->own_option, order->own_value ?: "");
	task->output = memfd_create("output", MFD_CLOEXEC);
	if (task->output < 0)
		return fcvm_fail_errno(err, "make a memory file");
	int fds[FIRST_STREAM_FD + FCVM_STREAM_COUNT] = {
		order->input ? *order->input : -1,
		order->output ? *order->output : task->output,
	};

	if (order->streams)
		pass_streams(order->streams, &argv, &fds[FIRST_STREAM_FD]);
	fcvm_list_add(&argv, "--");
	if (order->operand)
		fcvm_list_add(&argv, order->operand);
	for (const char *const *operand = order->more_operands; operand && *operand; operand++)
		fcvm_list_add(&argv, *operand);
	fcvm_list_extend(&argv, &last);
	return fcvm_subprocess_start(&task->child, &argv, host->environment.items, fds,
				     order->streams ? FCVM_COUNT(fds) : FIRST_STREAM_FD, err)
		       ?: fcvm_op_await(&task->op, task->child.pidfd);
}

struct fcvm_op *fcvm_task_begin(const struct fcvm_host *host, struct fcvm_task_order order)
{
	static const struct fcvm_op_kind kind = { sizeof(struct task), conclude, release };
	struct task *task = fcvm_op_new(&kind);

	if (!task)
		return NULL;
	*task = (struct task){ task->op,     FCVM_SUBPROCESS_INIT,
			       -1,	     order.may_print_nothing,
			       order.ret_id, order.ret_text,
			       order.ret_tag };
	return fcvm_op_begin(&task->op, start(task, host, &order));
}
