/* Running a command in a VM. The runner moves the streams; this passes on signals and waits. */
#include <limits.h>
#include <signal.h>

#include "cli/keyboard.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "commands.h"
#include "control/control.h"
#include "core/loop.h"
#include "spec/process.h"

static struct fcvm_spec given = FCVM_SPEC_INIT;
static const char *vm_name;
static int64_t runner_pid;

struct attachment {
	struct fcvm_control control;
	int signals;
	bool answered;
	int insisted; /* the signal with which the user gave up */
	struct cli_keyboard keyboard;
};

static void release(struct attachment *attachment)
{
	fcvm_control_close(&attachment->control);
	fcvm_close(&attachment->signals);
	cli_keyboard_close(&attachment->keyboard);
	cli_terminal_restore();
}

static void on_signal(void *object, short events)
{
	struct attachment *attachment = object;
	int number = cli_signals_next(attachment->signals);
	uint16_t rows, columns;

	(void)events;
	if (cli_signals_insist(number))
		attachment->insisted = number;
	if (number == SIGCONT)
		cli_terminal_retake();
	if (number != SIGCONT && number != SIGWINCH)
		fcvm_control_signal(&attachment->control, number);
	else if (cli_terminal_size(&rows, &columns))
		fcvm_control_resize(&attachment->control, rows, columns);
}

static int await_answer(struct attachment *attachment, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_loop_free) struct fcvm_loop loop = { 0 };
	int64_t next_ms;
	int r = 0;

	while (!attachment->answered && !attachment->insisted &&
	       !attachment->keyboard.wants_detach && r == 0) {
		if (fcvm_control_check(&attachment->control, &next_ms, err) < 0)
			return -ETIMEDOUT;
		fcvm_loop_watch(&loop, &attachment->control.fd, POLLIN, fcvm_loop_set_flag,
				&attachment->answered);
		fcvm_loop_watch(&loop, &attachment->signals, POLLIN, on_signal, attachment);
		cli_keyboard_watch(&attachment->keyboard, &loop);
		r = fcvm_loop_turn(&loop, next_ms);
	}
	return r < 0 ? fcvm_fail_code(err, r, "wait for the command") : 0;
}

static int start(struct attachment *attachment, const struct fcvm_process *process,
		 struct fcvm_error *err)
{
	int streams[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };
	FCVM_AUTO_CLOSE int relayed = -1;

	if ((process->flags & FCVM_PROCESS_STDIN) && isatty(STDIN_FILENO)) {
		relayed = cli_keyboard_open(&attachment->keyboard, cli_terminal_is_wanted(process),
					    err);
		if (relayed < 0)
			return relayed;
		streams[STDIN_FILENO] = relayed;
	}
	if (cli_terminal_is_wanted(process))
		cli_terminal_take();
	return fcvm_control_exec(&attachment->control, process, streams, err);
}

static int run(struct fcvm_spec *spec, char **command, struct fcvm_error *err)
{
	FCVM_AUTO_PROCESS struct fcvm_process process = { 0 };
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	FCVM_CLEANUP(release)
	struct attachment attachment = { FCVM_CONTROL_INIT, .signals = -1,
					 .keyboard = CLI_KEYBOARD_INIT };
	struct fcvm_exit exit = { 0 };

	int r = fcvm_process_for_exec(spec, (const char *const *)command, &process, err)
			?: cli_terminal_offer(&process, cli_terminal_is_wanted(&process), err);
	if (r == 0)
		r = open_vm(vm_name, runner_pid, &vm, err)
			    ?: fcvm_control_open(&vm, &attachment.control, err);
	if (r < 0)
		return r;
	signal(SIGPIPE, SIG_IGN);
	attachment.signals = cli_signals_open(err);

	r = attachment.signals < 0 ? attachment.signals : start(&attachment, &process, err);
	if (r == 0)
		r = await_answer(&attachment, err);
	if (r == 0 && attachment.insisted)
		return FCVM_EXIT_SIGNALLED + attachment.insisted;
	if (r == 0 && !attachment.answered)
		return fcvm_control_detach(&attachment.control, err);
	if (r == 0)
		r = fcvm_control_await_exit(&attachment.control, &exit, err);
	if (r < 0)
		return r;
	cli_terminal_restore();
	if (exit.error.message[0])
		cli_report("%s", exit.error.message);
	return exit.status;
}

static const struct fcvm_option options[] = {
	{ "name", "VM", "the VM, by name or id", fcvm_as_text, &vm_name },
	{ "pid", "PID", "the VM, by its runner's process id", fcvm_as_number, &runner_pid, 1,
	  INT_MAX },
	{ 0 },
};

const struct cli_command exec_command = {
	"exec",
	"COMMAND...",
	"Run a command in a VM, and exit with its status.",
	options,
	1,
	CLI_ANY_NUMBER,
	.run_spec = run,
	.takes = fcvm_is_for_exec,
	.spec = &given,
};
