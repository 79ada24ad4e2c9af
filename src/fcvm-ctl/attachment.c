#include "attachment.h"

#include <signal.h>

#include "cli/keyboard.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "control/control.h"
#include "core/loop.h"

struct attachment {
	struct fcvm_control control;
	int signals;
	bool keeps_signals;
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

static void pass_size_on(const struct attachment *attachment)
{
	uint16_t rows, columns;

	if (cli_terminal_size(&rows, &columns))
		fcvm_control_resize(&attachment->control, rows, columns);
}

static void on_signal(void *object, short events)
{
	struct attachment *attachment = object;
	int number = cli_signals_next(attachment->signals);

	(void)events;
	if (number == SIGCONT)
		cli_terminal_retake();
	if (number == SIGCONT || number == SIGWINCH) {
		pass_size_on(attachment);
		return;
	}
	if (!attachment->keeps_signals)
		fcvm_control_signal(&attachment->control, number);
	if (attachment->keeps_signals || cli_signals_insist(number))
		attachment->insisted = number;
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

static int start(struct attachment *attachment, const struct attachment_order *order,
		 struct fcvm_error *err)
{
	const struct fcvm_process *process = order->process;
	bool has_input = process->flags & FCVM_PROCESS_STDIN;
	bool types = cli_terminal_is_wanted(process);
	int streams[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };
	FCVM_AUTO_CLOSE int relayed = -1;

	if (has_input && isatty(STDIN_FILENO)) {
		relayed = cli_keyboard_open(&attachment->keyboard, types ? order->detach_keys : "",
					    err);
		if (relayed < 0)
			return relayed;
		streams[STDIN_FILENO] = relayed;
	}
	if (types)
		cli_terminal_take();
	if (process->argv.count > 0)
		return fcvm_control_exec(&attachment->control, process, streams, err);
	int r = fcvm_control_attach(&attachment->control, has_input, streams, err);

	if (r == 0 && (process->flags & FCVM_PROCESS_TERMINAL))
		pass_size_on(attachment);
	return r;
}

int attachment_run(const struct fcvm_vmdir *vm, const struct attachment_order *order,
		   struct fcvm_error *err)
{
	FCVM_CLEANUP(release)
	struct attachment attachment = { FCVM_CONTROL_INIT, -1, order->keeps_signals,
					 .keyboard = CLI_KEYBOARD_INIT };
	struct fcvm_exit exit = { 0 };

	int r = fcvm_control_open(vm, &attachment.control, err);
	if (r < 0)
		return r;
	signal(SIGPIPE, SIG_IGN);
	attachment.signals = cli_signals_open(err);

	r = attachment.signals < 0 ? attachment.signals : start(&attachment, order, err);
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

int attachment_run_workload(const struct fcvm_vmdir *vm, bool wants_input,
			    struct attachment_order order, struct fcvm_error *err)
{
	const cJSON *config = fcvm_json_get(vm->record, "config");
	struct fcvm_process workload = { 0 };

	/* Records of fcvm 0.2 do not say. */
	if (wants_input && !cJSON_IsFalse(fcvm_json_get(config, "interactive")))
		workload.flags |= FCVM_PROCESS_STDIN;
	if (fcvm_json_flag(config, "tty"))
		workload.flags |= FCVM_PROCESS_TERMINAL;
	order.process = &workload;
	return attachment_run(vm, &order, err);
}
