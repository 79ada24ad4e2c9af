/* The operations that are one run of a program, which can be killed without harm at any moment. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "api/op.h"
#include "api/vm.h"
#include "core/channel.h"
#include "text/option.h"

#define FIRST_STREAM_FD 3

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
	const char *operand, *const *more_operands;
	const int *input, *output;
	const int *streams; /* a workload's */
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

/* Sets the descriptors that follow the standard ones. Those that are negative become /dev/null. */
static void pass_streams(const int *streams, struct fcvm_list *argv, int *fds)
{
	memcpy(fds, streams, FCVM_STREAM_COUNT * sizeof(*fds));
	if (streams[STDIN_FILENO] >= 0)
		fcvm_list_printf(argv, "--input-fd=%d", FIRST_STREAM_FD + STDIN_FILENO);
	fcvm_list_printf(argv, "--output-fd=%d", FIRST_STREAM_FD + STDOUT_FILENO);
	fcvm_list_printf(argv, "--error-fd=%d", FIRST_STREAM_FD + STDERR_FILENO);
}

static int start(struct task *task, const struct fcvm_host *host, const struct order *order)
{
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	struct fcvm_error *err = &task->op.error;

	if (order->output && *order->output < 0)
		return fcvm_fail(err, -EBADF, "the archive needs a descriptor");
	fcvm_host_add_program(host, order->program, &argv);
	fcvm_list_add(&argv, order->command);
	for (const char *const *option = order->options; option && *option; option++) {
		if (!is_known(*option, order->known))
			return fcvm_op_refuse_option(*option, err);
		fcvm_list_printf(&argv, "--%s", *option);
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
	return fcvm_subprocess_start(&task->child, &argv, host->environment.items, fds,
				     order->streams ? FCVM_COUNT(fds) : FIRST_STREAM_FD, err)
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

struct fcvm_op *fcvm_volume_create(struct fcvm_host *host, const char *name,
				   const char *const *options)
{
	static const char *const known[] = { "driver=", "label=", "size=", NULL };

	return begin(host,
		     (struct order){ "fcvm-ctl", "volume-create", options, known, .operand = name },
		     NULL);
}

struct fcvm_op *fcvm_volume_remove(struct fcvm_host *host, const char *name)
{
	return begin(host, (struct order){ "fcvm-ctl", "volume-remove", .operand = name }, NULL);
}

struct fcvm_op *fcvm_vm_remove(struct fcvm_vm *vm)
{
	return begin(vm->host,
		     (struct order){ "fcvm-ctl", "remove", .own_option = "force", .operand = vm->id,
				     .may_print_nothing = true },
		     NULL);
}

struct fcvm_op *fcvm_vm_start(struct fcvm_vm *vm, const char *const *options, const int streams[3])
{
	static const char *const known[] = { "cold", "no-snapshot", "vmm=", NULL };

	return begin(vm->host,
		     (struct order){ "fcvm-ctl", "start", options, known, .operand = vm->id,
				     .streams = streams },
		     NULL);
}

struct fcvm_op *fcvm_vm_restart(struct fcvm_vm *vm, const char *const *options)
{
	static const char *const known[] = { "signal=", "timeout=", NULL };

	return begin(vm->host,
		     (struct order){ "fcvm-ctl", "restart", options, known, .operand = vm->id },
		     NULL);
}

struct fcvm_op *fcvm_vm_suspend(struct fcvm_vm *vm)
{
	return begin(vm->host, (struct order){ "fcvm-ctl", "suspend", .operand = vm->id }, NULL);
}

struct fcvm_op *fcvm_vm_commit(struct fcvm_vm *vm, const char *image, const char *const *options,
			       char ret_id[FCVM_IMAGE_ID_SIZE])
{
	static const char *const known[] = { "author=", "change=", "message=", NULL };
	const char *const name[] = { image, NULL };

	return begin(vm->host,
		     (struct order){ "fcvm-image", "commit", options, known, .operand = vm->id,
				     .more_operands = name },
		     ret_id);
}

struct fcvm_op *fcvm_vm_export(struct fcvm_vm *vm, int archive_fd)
{
	return begin(vm->host,
		     (struct order){ "fcvm-image", "export", .operand = vm->id,
				     .output = &archive_fd, .may_print_nothing = true },
		     NULL);
}

struct fcvm_op *fcvm_image_save(struct fcvm_host *host, const char *const *images, int archive_fd)
{
	return begin(host,
		     (struct order){ "fcvm-image", "save", .more_operands = images,
				     .output = &archive_fd, .may_print_nothing = true },
		     NULL);
}
