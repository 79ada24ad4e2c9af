#include "caller.h"

#include <stdio.h>
#include <string.h>

#include "cli/process.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "control/socket.h"
#include "core/io.h"
#include "ops/runner.h"
#include "text/env.h"

static const struct fcvm_spec *spec_of(const struct caller *caller)
{
	return caller->container->plan->spec;
}

void caller_init(struct caller *caller, struct shutdown *shutdown, struct record *record,
		 int ready_fd, int leash)
{
	const struct plan *plan = shutdown->container->plan;

	*caller = (struct caller){ shutdown->container, shutdown, record, ready_fd, leash, -1, -1 };
	/* A resumed terminal has the size of its source's. */
	caller->owes_resize = origin_resumes_workload(&plan->origin) &&
			      plan->workload.is_attached &&
			      (plan->workload.process.flags & FCVM_PROCESS_TERMINAL);
}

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

void caller_take_claim(struct caller *caller, struct fcvm_claim *claim)
{
	caller->ready_fd = fcvm_take_fd(&claim->fds[FCVM_CLAIM_READY]);
	caller->leash = fcvm_take_fd(&claim->fds[FCVM_CLAIM_LEASH]);
	caller->has_stand_in = caller->leash < 0 && !spec_of(caller)->launch.is_detached;
	if (caller->has_stand_in)
		caller->leash = fcvm_take_fd(&claim->fds[FCVM_CLAIM_CONNECTION]);
	fcvm_close(&claim->fds[FCVM_CLAIM_CONNECTION]);
}

int caller_open(struct caller *caller, struct fcvm_error *err)
{
	caller->signals = cli_signals_open(err);
	return caller->signals < 0 ? caller->signals : connect_to_service_manager(caller, err);
}

static void act_on_signal(struct caller *caller, int number)
{
	struct container *container = caller->container;

	if (number == SIGCONT)
		cli_terminal_retake();
	if (number == SIGCONT || number == SIGWINCH) {
		caller->owes_resize = true;
	} else if (container->state == CONTAINER_ENDED) {
		caller->gave_up_on_output = true;
		caller->late_signal = number;
	} else if (spec_of(caller)->launch.keeps_signals || cli_signals_insist(number)) {
		shutdown_abort(caller->shutdown, number);
		caller->gave_up_on_output = true;
	} else if (container->state == CONTAINER_STARTING && !signal_asks_for_end(number)) {
		sigaddset(&caller->held_signals, number);
	} else {
		shutdown_pass_signal_on(caller->shutdown, number);
	}
}

static void pass_size_on(struct caller *caller)
{
	uint16_t rows, columns;

	if (!caller->owes_resize || !caller->container->primary)
		return;
	caller->owes_resize = false;
	if (cli_terminal_size(&rows, &columns))
		session_resize(caller->container->primary, rows, columns);
}

/* Whoever started a detached VM may be waiting for its streams to close. */
static void let_go(struct caller *caller)
{
	if (caller->container->plan->may_be_kept)
		record_keep(caller->record);
	cli_terminal_forget();
	cli_close_streams();
	fcvm_channel_discard(&caller->container->primary->channel);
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

static void read_release(void *object, short events)
{
	struct caller *caller = object;
	char byte;

	(void)events;
	caller->lets_start = read(caller->ready_fd, &byte, 1) == 1;
	caller->has_vanished = !caller->lets_start;
	if (caller->has_vanished)
		fcvm_close(&caller->ready_fd);
}

bool caller_lets_start(struct caller *caller)
{
	if (!caller->knows_of_hold && container_has_started(caller->container)) {
		caller->knows_of_hold = true;
		dprintf(caller->ready_fd, FCVM_HELD_LINE);
	}
	return caller->lets_start;
}

void caller_watch(struct caller *caller, struct fcvm_loop *loop)
{
	fcvm_loop_watch(loop, &caller->signals, POLLIN, fcvm_loop_set_flag, &caller->has_signal);
	fcvm_loop_watch(loop, &caller->leash, POLLIN, read_leash, caller);
	if (caller->knows_of_hold && !caller->lets_start)
		fcvm_loop_watch(loop, &caller->ready_fd, POLLIN, read_release, caller);
}

void caller_advance(struct caller *caller)
{
	enum container_state state = caller->container->state;
	int number = caller->has_signal ? cli_signals_next(caller->signals) : 0;

	caller->has_signal = false;
	if (number != 0)
		act_on_signal(caller, number);
	pass_size_on(caller);
	if (caller->has_vanished) {
		caller->has_vanished = false;
		shutdown_abort(caller->shutdown, SIGKILL);
		caller->gave_up_on_output = true;
	}
	if (caller->has_detached && (state == CONTAINER_RUNNING || state == CONTAINER_ENDING)) {
		caller->has_detached = false;
		let_go(caller);
	}
}

void caller_announce_start(struct caller *caller)
{
	for (int number = 1; number < _NSIG; number++)
		if (sigismember(&caller->held_signals, number) == 1)
			act_on_signal(caller, number);
	if (spec_of(caller)->launch.is_detached)
		let_go(caller);
	if (caller->ready_fd >= 0)
		dprintf(caller->ready_fd, "ready %s\n", caller->record->id);
	fcvm_close(&caller->ready_fd);
}

void caller_announce_health(struct caller *caller)
{
	static const char ready[] = "READY=1";

	if (caller->service_manager < 0 || caller->record->health != HEALTH_HEALTHY)
		return;
	fcvm_write_all(caller->service_manager, ready, strlen(ready));
	fcvm_close(&caller->service_manager);
}

void caller_hand_over_record(const struct caller *caller)
{
	int fd = spec_of(caller)->launch.record_fd;
	FCVM_AUTO_FREE char *text = fd < 0 ? NULL : cJSON_PrintUnformatted(caller->record->json);

	if (text)
		dprintf(fd, "%s\n", text);
}

void caller_announce_end(struct caller *caller, const struct fcvm_exit *exit,
			 const struct fcvm_list *console)
{
	struct fcvm_error why = exit->error;

	cli_terminal_restore();
	if (exit->out_of_memory && !why.message[0])
		plan_blame_memory(caller->container->plan, "the workload", &why);
	if (caller->shutdown->has_timed_out)
		cli_report("killed after %g s, as --timeout asked",
			   (double)spec_of(caller)->timeout_ms / 1000);
	if (why.message[0])
		cli_report("%s", why.message);
	for (size_t i = 0; i < console->count; i++)
		cli_report("console: %s", console->items[i]);
	/* Last, since the caller may exit as soon as it reads this. */
	cli_announce_failure(caller->ready_fd, exit->status);
	if (caller->has_stand_in)
		fcvm_write_all(caller->leash, &(uint8_t){ (uint8_t)exit->status }, 1);
}

void caller_close(struct caller *caller)
{
	fcvm_close(&caller->signals);
	fcvm_close(&caller->service_manager);
}
