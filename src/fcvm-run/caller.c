/* Whoever started the runner: their signals, their streams, and what they are told. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/process.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "core/clock.h"
#include "core/io.h"
#include "options.h"
#include "runner.h"
#include "text/env.h"

/* Now, since a confined runner cannot connect. */
static int connect_to_service_manager(struct caller *caller, struct fcvm_error *err)
{
	const char *path = fcvm_getenv("NOTIFY_SOCKET");

	if (!path)
		return 0;
	caller->service_manager = fcvm_socket_connect_datagrams(path);
	/* The caller may only have inherited it, so it is no reason to stop. */
	if (caller->service_manager < 0)
		cli_log("cannot reach NOTIFY_SOCKET: %s", strerror(-caller->service_manager));
	return unsetenv("NOTIFY_SOCKET") < 0 ? fcvm_fail_errno(err, "unset NOTIFY_SOCKET") : 0;
}

int caller_open(struct runner *runner, struct fcvm_error *err)
{
	struct caller *caller = &runner->caller;
	bool takes_input = runner->plan->process.flags & FCVM_PROCESS_STDIN;

	for (int fd = 0; fd < FCVM_STREAM_COUNT; fd++)
		caller->streams[fd] =
			runner->plan->is_attached && (fd != STDIN_FILENO || takes_input)
				? fcvm_endpoint_copy((int)options.stream_fds[fd],
						     fd != STDIN_FILENO)
				: -1;
	for (int fd = 0; fd < FCVM_STREAM_COUNT; fd++)
		if (options.stream_fds[fd] != fd)
			close((int)options.stream_fds[fd]);
	caller->signals = cli_signals_open(err);
	return MIN(caller->signals, 0) ?: connect_to_service_manager(caller, err);
}

void caller_close(struct runner *runner)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
		fcvm_close(&runner->caller.streams[i]);
	fcvm_close(&runner->caller.signals);
	fcvm_close(&runner->caller.service_manager);
}

static bool asks_for_end(int number)
{
	return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM;
}

static void act_on_signal(struct runner *runner, int number)
{
	struct caller *caller = &runner->caller;
	uint16_t rows, columns;

	if (number == SIGCONT)
		cli_terminal_retake();
	if (number == SIGCONT || number == SIGWINCH) {
		if (!cli_terminal_size(&rows, &columns))
			return;
		if (runner->primary)
			session_resize(runner->primary, rows, columns);
		else
			caller->missed_resize = true;
	} else if (runner->phase == PHASE_ENDED) {
		caller->gave_up_on_output = true;
		runner->exit.status = FCVM_EXIT_SIGNALLED + number;
	} else if (options.keeps_signals || cli_signals_insist(number)) {
		runner_abort(runner, number);
		caller->gave_up_on_output = true;
	} else if (runner->phase == PHASE_STARTING && !asks_for_end(number)) {
		sigaddset(&caller->held_signals, number);
	} else {
		runner->is_told_to_end |= asks_for_end(number);
		if (runner->primary)
			session_note_users_signal(runner->primary, number);
		runner_stop(runner, number, FCVM_NEVER);
	}
}

/* Whoever started a detached VM may be waiting for its streams to close. */
static void let_go(struct runner *runner)
{
	if (!options.remove)
		home_keep(&runner->home);
	cli_terminal_forget();
	cli_close_streams();
	fcvm_channel_discard(&runner->primary->channel);
}

static void read_leash(void *object, short events)
{
	struct caller *caller = object;
	char byte;

	(void)events;
	caller->has_detached = read(caller->leash, &byte, 1) == 1;
	caller->has_vanished = !caller->has_detached;
	fcvm_close(&caller->leash);
}

void caller_watch(struct runner *runner)
{
	struct caller *caller = &runner->caller;

	fcvm_loop_watch(&runner->loop, &caller->signals, POLLIN, fcvm_loop_set_flag,
			&caller->has_signal);
	fcvm_loop_watch(&runner->loop, &caller->leash, POLLIN, read_leash, caller);
}

void caller_notify_if_healthy(struct runner *runner)
{
	static const char ready[] = "READY=1";
	int *fd = &runner->caller.service_manager;

	if (*fd < 0 || runner->phase != PHASE_RUNNING ||
	    strcmp(fcvm_json_text(runner->home.record, "health_status"), "healthy") != 0)
		return;
	fcvm_write_all(*fd, ready, strlen(ready));
	fcvm_close(fd);
}

void caller_advance(struct runner *runner)
{
	struct caller *caller = &runner->caller;
	int number = caller->has_signal ? cli_signals_next(caller->signals) : 0;

	caller->has_signal = false;
	if (number != 0)
		act_on_signal(runner, number);
	if (caller->missed_resize && runner->primary) {
		caller->missed_resize = false;
		act_on_signal(runner, SIGWINCH);
	}
	if (caller->has_vanished) {
		caller->has_vanished = false;
		runner_abort(runner, SIGKILL);
		caller->gave_up_on_output = true;
	}
	if (caller->has_detached && runner->phase != PHASE_STARTING &&
	    runner->phase != PHASE_ENDED) {
		caller->has_detached = false;
		let_go(runner);
	}
}

void caller_announce_start(struct runner *runner)
{
	for (int number = 1; number < _NSIG; number++)
		if (sigismember(&runner->caller.held_signals, number) == 1)
			act_on_signal(runner, number);
	if (options.detach)
		let_go(runner);
	if (runner->caller.ready_fd >= 0)
		dprintf(runner->caller.ready_fd, "ready %s\n", runner->home.id);
	fcvm_close(&runner->caller.ready_fd);
}

void caller_hand_over_record(const struct runner *runner)
{
	FCVM_AUTO_FREE char *text =
		options.record_fd < 0 ? NULL : cJSON_PrintUnformatted(runner->home.record);

	if (text)
		dprintf((int)options.record_fd, "%s\n", text);
}

void caller_announce_end(struct runner *runner)
{
	const struct fcvm_list *console = &runner->last_console_lines;
	struct fcvm_error why = runner->exit.error;

	cli_terminal_restore();
	if (runner->exit.out_of_memory && !why.message[0])
		sessions_blame_memory(runner, "the workload", &why);
	if (runner->timed_out)
		cli_report("killed after %g s, as --timeout asked",
			   (double)options.timeout_ms / 1000);
	if (why.message[0])
		cli_report("%s", why.message);
	for (size_t i = 0; i < console->count; i++)
		cli_report("console: %s", console->items[i]);
	/* Last, since the caller may exit as soon as it reads this. */
	cli_announce_failure(runner->caller.ready_fd, runner->exit.status);
}
