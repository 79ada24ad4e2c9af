/* Running a command in a VM. The runner moves the streams; this passes on signals and waits. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>

#include "cli/process_options.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "commands.h"
#include "control/control.h"
#include "core/clock.h"
#include "core/io.h"
#include "core/loop.h"

static struct cli_process_options process_options;
static const char *vm_name;
static int64_t runner_pid;
static bool in_vm, detach;

struct attachment {
	struct fcvm_control control;
	int signals;
	bool answered;

	/*
	 * A terminal is read here and passed through a pipe. Job control applies to this process
	 * and not to the runner, which would go on taking the shell's input.
	 */
	int keyboard, relay;
	struct fcvm_buffer typed;
};

static void release(struct attachment *attachment)
{
	fcvm_control_close(&attachment->control);
	fcvm_close(&attachment->signals);
	fcvm_close(&attachment->relay);
	fcvm_buffer_free(&attachment->typed);
	cli_terminal_restore();
}

static void on_answer(void *object, short events)
{
	(void)events;
	((struct attachment *)object)->answered = true;
}

static void on_signal(void *object, short events)
{
	const struct attachment *attachment = object;
	int number = cli_signals_next(attachment->signals);
	uint16_t rows, columns;

	(void)events;
	if (number == SIGCONT)
		cli_terminal_retake();
	if (number != SIGCONT && number != SIGWINCH)
		fcvm_control_signal(&attachment->control, number);
	else if (cli_terminal_size(&rows, &columns))
		fcvm_control_resize(&attachment->control, rows, columns);
}

static void stop_relaying(struct attachment *attachment)
{
	attachment->keyboard = -1;
	fcvm_close(&attachment->relay);
}

static void on_keyboard(void *object, short events)
{
	struct attachment *attachment = object;
	ssize_t count = fcvm_buffer_read(&attachment->typed, attachment->keyboard, PIPE_BUF);

	(void)events;
	if (count <= 0 && count != -EAGAIN)
		stop_relaying(attachment);
}

static void on_relay_ready(void *object, short events)
{
	struct attachment *attachment = object;

	(void)events;
	if (fcvm_write_all(attachment->relay, attachment->typed.data, attachment->typed.length) < 0)
		stop_relaying(attachment);
	attachment->typed.length = 0;
}

static int await_answer(struct attachment *attachment, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_loop_free) struct fcvm_loop loop = { 0 };
	int r = 0;

	while (!attachment->answered && r == 0) {
		fcvm_loop_watch(&loop, &attachment->control.fd, POLLIN, on_answer, attachment);
		fcvm_loop_watch(&loop, &attachment->signals, POLLIN, on_signal, attachment);
		if (attachment->typed.length > 0)
			fcvm_loop_watch(&loop, &attachment->relay, POLLOUT, on_relay_ready,
					attachment);
		else
			fcvm_loop_watch(&loop, &attachment->keyboard, POLLIN, on_keyboard,
					attachment);
		r = fcvm_loop_turn(&loop, FCVM_NEVER);
	}
	return r < 0 ? fcvm_fail_code(err, r, "wait for the command") : 0;
}

static int start(struct attachment *attachment, const struct fcvm_process *process,
		 struct fcvm_error *err)
{
	int streams[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };
	FCVM_AUTO_CLOSE int relayed = -1;
	int ends[2];

	if ((process->flags & FCVM_PROCESS_STDIN) && isatty(STDIN_FILENO)) {
		if (pipe2(ends, O_CLOEXEC) < 0)
			return fcvm_fail_errno(err, "make a pipe");
		streams[STDIN_FILENO] = relayed = ends[0];
		attachment->relay = ends[1];
		attachment->keyboard = STDIN_FILENO;
	}
	cli_terminal_take(process);
	return fcvm_control_exec(&attachment->control, process, streams, err);
}

static int describe_process(char **command, struct fcvm_process *process, struct fcvm_error *err)
{
	for (; *command; command++)
		fcvm_list_add(&process->argv, *command);
	process->flags = (in_vm ? FCVM_PROCESS_IN_VM : 0) | (detach ? FCVM_PROCESS_DETACHED : 0);
	process_options.interactive = process_options.interactive && !detach;
	return cli_process_apply(&process_options, !detach, process, err);
}

static int run(char **command, struct fcvm_error *err)
{
	FCVM_AUTO_PROCESS struct fcvm_process process = { 0 };
	FCVM_AUTO_VM struct fcvm_vm vm = FCVM_VM_INIT;
	FCVM_CLEANUP(release)
	struct attachment attachment = { FCVM_CONTROL_INIT, .signals = -1, .keyboard = -1,
					 .relay = -1 };
	struct fcvm_exit exit;

	int r = describe_process(command, &process, err) ?: open_vm(vm_name, runner_pid, &vm, err);
	if (r == 0)
		r = fcvm_control_open(&vm, &attachment.control, err);
	if (r < 0)
		return r;
	signal(SIGPIPE, SIG_IGN);
	attachment.signals = cli_signals_open(err);

	r = attachment.signals < 0 ? attachment.signals : start(&attachment, &process, err);
	if (r == 0)
		r = await_answer(&attachment, err)
			    ?: fcvm_control_await_exit(&attachment.control, &exit, err);
	if (r < 0)
		return r;
	cli_terminal_restore();
	if (exit.error.message[0])
		cli_report("%s", exit.error.message);
	return exit.status;
}

static const struct cli_option options[] = {
	{ "name", "VM", "the VM, by name or id", cli_text, &vm_name },
	{ "pid", "PID", "the VM, by its runner's process id", cli_number, &runner_pid, 1, INT_MAX },
	{ "vm", NULL, "run beside the container, in the guest's own root", cli_flag, &in_vm },
	{ "detach", NULL, "return once the command has started", cli_flag, &detach },
	CLI_PROCESS_OPTIONS(process_options),
	{ 0 },
};

const struct cli_command exec_command = {
	"exec",
	"COMMAND...",
	"Run a command in a VM, and exit with its status.",
	options,
	1,
	CLI_ANY_NUMBER,
	run,
};
