/* The operations that are one run of a program, which can be killed without harm at any moment. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "api/op.h"
#include "api/vm.h"
#include "text/option.h"

struct task {
	struct fcvm_op op;
	struct fcvm_subprocess child;
	int output;
	bool may_print_nothing;
	char *ret_id;
};

struct order {
	const char *program, *command;
	const char *const *options;
	const char *const
		*known; /* the names that they may have, with "=" after those that need a value */
	const char *own_option, *own_value;
	const char *operand;
	const int *input;
	bool may_print_nothing;
};

/* If the caller has reaped the program, what that printed has to stand in for its status. */
static int conclude(struct fcvm_op *op)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	struct task *task = (struct task *)op;
	int status = fcvm_subprocess_reap(&task->child);
	const char *output = fcvm_read_memory_file(task->output, &contents);

	fcvm_subprocess_last_words(&task->child, "", &op->error);
	if (status == -ECHILD && (*output || task->may_print_nothing) && !op->error.message[0])
		status = 0;
	if (status != 0)
		return op->error.message[0] ? -EIO
					    : fcvm_fail(&op->error, -EIO, "its program was killed");
	if (task->ret_id)
		snprintf(task->ret_id, FCVM_IMAGE_ID_SIZE, "%.*s", (int)strcspn(output, "\n"),
			 output);
	return 0;
}

static void release(struct fcvm_op *op)
{
	struct task *task = (struct task *)op;

	fcvm_subprocess_close(&task->child);
	fcvm_close(&task->output);
}

static bool is_known(const char *option, const char *const *known)
{
	while (*known && !fcvm_option_is_named(option, *known) &&
	       !(strchr(*known, '=') && fcvm_after_prefix(option, *known)))
		known++;
	return *known;
}

static int start(struct task *task, const struct fcvm_host *host, const struct order *order)
{
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	struct fcvm_error *err = &task->op.error;

	fcvm_host_add_program(host, order->program, &argv);
	fcvm_list_add(&argv, order->command);
	for (const char *const *option = order->options; option && *option; option++) {
		if (!is_known(*option, order->known))
			return fcvm_op_refuse_option(*option, err);
		fcvm_list_printf(&argv, "--%s", *option);
	}
	if (order->own_option)
		fcvm_list_printf(&argv, "--%s%s", order->own_option, order->own_value ?: "");
	fcvm_list_add(&argv, "--");
	fcvm_list_add(&argv, order->operand);

	task->output = memfd_create("output", MFD_CLOEXEC);
	if (task->output < 0)
		return fcvm_fail_errno(err, "make a memory file");
	const int fds[] = { order->input ? *order->input : -1, task->output, -1 };

	return fcvm_subprocess_start(&task->child, &argv, host->environment.items, fds,
				     FCVM_COUNT(fds), err)
		       ?: fcvm_op_await(&task->op, task->child.pidfd);
}

static struct fcvm_op *begin(const struct fcvm_host *host, struct order order, char *ret_id)
{
	static const struct fcvm_op_kind kind = { sizeof(struct task), conclude, release };
	struct task *task = fcvm_op_new(&kind);

	if (!task)
		return NULL;
	*task = (struct task){ task->op, FCVM_SUBPROCESS_INIT, -1, order.may_print_nothing,
			       ret_id };
	return fcvm_op_begin(&task->op, start(task, host, &order));
}

struct fcvm_op *fcvm_image_load(struct fcvm_host *host, int archive_fd,
				char ret_id[FCVM_IMAGE_ID_SIZE])
{
	return begin(host,
		     (struct order){ "fcvm-image", "load", .own_option = "ids", .operand = "-",
				     .input = &archive_fd },
		     ret_id);
}

struct fcvm_op *fcvm_image_pull(struct fcvm_host *host, const char *image,
				const char *const *options, char ret_id[FCVM_IMAGE_ID_SIZE])
{
	static const char *const known[] = { "authfile=", "cert-dir=",	"insecure",
					     "quiet",	  "tls-verify", NULL };

	return begin(host, (struct order){ "fcvm-image", "pull", options, known, .operand = image },
		     ret_id);
}

struct fcvm_op *fcvm_vm_snapshot(struct fcvm_vm *vm, const char *tag, const char *const *options)
{
	static const char *const known[] = { "compress", NULL };

	return begin(vm->host,
		     (struct order){ "fcvm-ctl", "snapshot-create", options, known, "name=", vm->id,
				     tag },
		     NULL);
}

struct fcvm_op *fcvm_snapshot_remove(struct fcvm_host *host, const char *tag)
{
	return begin(host, (struct order){ "fcvm-ctl", "snapshot-remove", .operand = tag }, NULL);
}

struct fcvm_op *fcvm_vm_remove(struct fcvm_vm *vm)
{
	return begin(vm->host,
		     (struct order){ "fcvm-ctl", "remove", .own_option = "force", .operand = vm->id,
				     .may_print_nothing = true },
		     NULL);
}
