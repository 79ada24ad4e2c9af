/* The VM's life: its start, the ways in which it can end, and the loop in between. */
#include "runner.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"
#include "cli/terminal.h"
#include "copies.h"
#include "core/clock.h"
#include "health.h"
#include "options.h"
#include "text/format.h"
#include "timeline.h"

/* How long a killed workload, and the execs of one that has ended, get to report. */
#define FORCE_AFTER_MS 5000
#define ENDING_LIMIT_MS 10000

#define HEALTH_INTERVAL_MS 500
#define CONSOLE_LINES 20
#define MAX_CONSOLE_LINES 200

void runner_enter(struct runner *runner, enum phase phase, int64_t limit_ms)
{
	runner->phase = phase;
	runner->phase_deadline_ms = limit_ms > 0 ? fcvm_now_ms() + limit_ms : FCVM_NEVER;
}

static const char *exit_reason(const struct runner *runner)
{
	if (runner->timed_out)
		return "timeout";
	if (runner->exit.error.message[0])
		return "error";
	return runner->exit.out_of_memory ? "oom" : "exit";
}

static void draw_timeline(const struct runner *runner)
{
	const struct fcvm_machine *machine = &runner->plan->machine;
	struct fcvm_error err;
	char title[256];

	if (!timeline_is_open())
		return;
	snprintf(title, sizeof(title), "%s, from %s, on %s with %s", runner->home.name,
		 fcvm_json_text(home_config(&runner->home), "started_from"),
		 fcvm_machine_vmm(machine), fcvm_machine_accelerator(machine));
	if (timeline_close(title, &err) < 0)
		cli_report("warning: %s", err.message);
}

static void end(struct runner *runner, const struct fcvm_exit *exit)
{
	struct fcvm_exit for_execs = { FCVM_EXIT_SIGNALLED + SIGKILL, false, exit->error };

	if (runner->phase == PHASE_ENDED)
		return;
	draw_timeline(runner);
	runner->exit = *exit;
	runner_enter(runner, PHASE_ENDED, 0);
	if (exit->error.message[0])
		for_execs.status = FCVM_EXIT_FAILURE;
	else
		fcvm_error_set(&for_execs.error, "the VM ended before the command did");
	sessions_cut_off(runner, &for_execs);
	fork_hand_over(runner);

	if (cli_logs(CLI_LOG_DEBUG) && runner->last_console_lines.count == 0)
		fcvm_tail_lines(&runner->vmm.console, MAX_CONSOLE_LINES,
				&runner->last_console_lines);
	start_undo(runner);
	fcvm_stage_end(&runner->entry);
	cache_close(&runner->plan->cache);
	fcvm_snapshot_close(&runner->plan->snapshot);
	network_leave(&runner->plan->network);
	mounts_close(&runner->plan->mounts);
	drives_close(&runner->plan->drives);
	fcvm_log_writer_close(&runner->log);
	if (runner->last_console_lines.count > 0)
		fcvm_json_set_strings(runner->home.record, "console", &runner->last_console_lines);
	home_note_end(&runner->home, exit, exit_reason(runner));
	caller_hand_over_record(runner);
	home_close(&runner->home);
	clients_announce_end(runner);
	cli_log("the VM has ended with status %d", exit->status);
}

/* A panic says why in its first line, and the trace that follows may be long. */
static void keep_console_lines(struct runner *runner)
{
	FCVM_AUTO_LIST struct fcvm_list lines = { 0 };
	bool is_kept = false;

	fcvm_tail_lines(&runner->vmm.console, MAX_CONSOLE_LINES, &lines);
	for (size_t i = 0; i < lines.count; i++) {
		is_kept = is_kept || lines.count - i <= CONSOLE_LINES ||
			  strstr(lines.items[i], "Kernel panic");
		if (is_kept)
			fcvm_list_add(&runner->last_console_lines, lines.items[i]);
	}
}

/* Ends the VM for a failure that is neither the workload's nor the guest's. */
static void give_up(struct runner *runner, const struct fcvm_error *why)
{
	end(runner, &(struct fcvm_exit){ .status = FCVM_EXIT_FAILURE, .error = *why });
}

static void start_again(struct runner *runner)
{
	struct fcvm_error why;

	if (start_vmm(runner, &why) < 0)
		give_up(runner, &why);
}

/* The guest or its VMM has failed, which they also do when their memory has. */
static void fail(struct runner *runner, struct fcvm_error *why)
{
	bool lacks_memory = fcvm_supply_has_failed(&runner->supply, why);

	if (start_can_fall_back(runner, -EIO, why)) {
		start_again(runner);
		return;
	}
	if (lacks_memory)
		fcvm_error_prefix(why, "VM %s cannot go on", runner->home.name);
	else
		keep_console_lines(runner);
	if (runner->phase == PHASE_STARTING && plan_is_clone(runner->plan)) {
		fcvm_vmm_explain_restore(&runner->vmm, why);
		fcvm_error_prefix(why, "%s", runner->plan->title);
	}
	give_up(runner, why);
}

/* For a VM whose primary process has exited, which it reports only once the mounts are written. */
static void end_in_order(struct runner *runner)
{
	struct fcvm_exit *exit = &runner->primary->exit;

	if (runner->failure.message[0])
		*exit = (struct fcvm_exit){ FCVM_EXIT_FAILURE, .error = runner->failure };
	else if (runner->abort_signal && exit->status == FCVM_EXIT_SIGNALLED + SIGKILL)
		exit->status = FCVM_EXIT_SIGNALLED + runner->abort_signal;
	end(runner, exit);
}

static bool has_unwritten_mounts(const struct runner *runner)
{
	return runner->phase != PHASE_STARTING && mounts_outlast_vm(&runner->plan->mounts);
}

void runner_give_up_on_guest(struct runner *runner)
{
	struct fcvm_exit exit = { FCVM_EXIT_SIGNALLED + (runner->abort_signal ?: SIGKILL) };

	if (runner->primary && runner->primary->has_exited) {
		end_in_order(runner);
		return;
	}
	if (runner->failure.message[0])
		exit = (struct fcvm_exit){ FCVM_EXIT_FAILURE, .error = runner->failure };
	else if (has_unwritten_mounts(runner))
		fcvm_error_set(&exit.error, "its guest did not write out its mounts, so what it "
					    "had cached for them is lost");
	end(runner, &exit);
}

/* A user who sends yet another signal has stopped waiting. */
void runner_abort(struct runner *runner, int number)
{
	bool waits = has_unwritten_mounts(runner) && runner->phase < PHASE_ENDING &&
		     !runner->pulse.is_silent && (!runner->abort_signal || number == SIGKILL);

	runner->abort_signal = runner->abort_signal ?: number;
	if (waits)
		runner_stop(runner, SIGKILL, FCVM_NEVER);
	else
		runner_give_up_on_guest(runner);
}

void runner_stop(struct runner *runner, int number, int64_t kill_deadline_ms)
{
	if (runner->phase == PHASE_STARTING) {
		runner->abort_signal = number;
		runner_give_up_on_guest(runner);
		return;
	}
	runner->plan->cache.takes_startup = false;
	session_signal(runner->primary, number);
	runner->kill_deadline_ms = MIN(runner->kill_deadline_ms, kill_deadline_ms);
	if (number != SIGKILL)
		return;
	int64_t limit_ms = has_unwritten_mounts(runner) ? options.limits.flush_ms : FORCE_AFTER_MS;

	runner->is_told_to_end = true;
	runner->force_deadline_ms = MIN(runner->force_deadline_ms, fcvm_now_ms() + limit_ms);
}

static void become_running(struct runner *runner)
{
	cJSON *record = runner->home.record;
	struct fcvm_error err;

	fcvm_json_set_text(record, "status", "running");
	fcvm_json_set_text(record, "health_status",
			   runner->plan->cache.takes_startup ? "starting" : runner->health);
	fcvm_json_set_text(record, "started_at", fcvm_format_now().text);
	if (home_save(&runner->home, &err) < 0) {
		give_up(runner, &err);
		return;
	}
	fcvm_stage_end(&runner->plan->mounts.stage);
	network_open_ports(&runner->plan->network);
	cli_log("VM %s is running", runner->home.name);
	draw_timeline(runner);
	runner_enter(runner, PHASE_RUNNING, 0);
	if (options.timeout_ms > 0)
		runner->timeout_deadline_ms = fcvm_now_ms() + options.timeout_ms;
	caller_announce_start(runner);
}

/* True once, when the deadline has passed. */
static bool expires(int64_t *deadline_ms)
{
	if (*deadline_ms == FCVM_NEVER || fcvm_now_ms() < *deadline_ms)
		return false;
	*deadline_ms = FCVM_NEVER;
	return true;
}

/* At a bounded rate, so that a guest cannot keep the host's disk busy. */
static void record_health(struct runner *runner)
{
	const char *health = runner->pulse.is_silent ? "unhealthy" : runner->health;
	struct fcvm_error ignored;

	expires(&runner->health_deadline_ms);
	/* Clients that wait for health must not get into the cache's startup entry. */
	if (runner->phase == PHASE_STARTING || runner->entry.fd >= 0 ||
	    runner->health_deadline_ms != FCVM_NEVER ||
	    strcmp(fcvm_json_text(runner->home.record, "health_status"), health) == 0)
		return;
	fcvm_json_set_text(runner->home.record, "health_status", health);
	home_save(&runner->home, &ignored);
	runner->health_deadline_ms = fcvm_now_ms() + HEALTH_INTERVAL_MS;
}

static void enforce_deadlines(struct runner *runner)
{
	if (expires(&runner->timeout_deadline_ms) && !runner->primary->has_exited) {
		runner->timed_out = true;
		runner_stop(runner, SIGKILL, FCVM_NEVER);
	}
	if (expires(&runner->kill_deadline_ms))
		runner_stop(runner, SIGKILL, FCVM_NEVER);
	if (expires(&runner->force_deadline_ms))
		runner_give_up_on_guest(runner);
}

static void begin_ending(struct runner *runner)
{
	/* The container's execs have died with it, but not those beside it. */
	for (struct session *session = runner->sessions; session; session = session->next)
		if (session->client)
			session_signal(session, SIGKILL);
	if (runner->primary->exit.status < FCVM_EXIT_SIGNALLED)
		network_linger(&runner->plan->network);
	runner_enter(runner, PHASE_ENDING, ENDING_LIMIT_MS);
}

static void advance_start(struct runner *runner)
{
	struct fcvm_error why;

	if (runner->priming == PRIMING_PARKED) {
		if (snapshot_take_prestart(runner))
			start_again(runner);
		fcvm_stage_end(&runner->entry);
	} else if (begin_advance(runner, &why) < 0) {
		give_up(runner, &why);
	} else if (runner->workload && runner->workload->has_started && !runner->hook &&
		   !runner->awaits_timeline) {
		become_running(runner);
	} else if (expires(&runner->phase_deadline_ms)) {
		fcvm_error_set(&why, "%s in %g s; FCVM_BOOT_TIMEOUT allows longer",
			       runner->hook ? "--on-restore did not end"
					    : "the guest did not come up",
			       (double)options.boot_timeout_ms / 1000);
		fail(runner, &why);
	}
}

static void advance_phase(struct runner *runner)
{
	if (runner->phase == PHASE_STARTING)
		advance_start(runner);
	bool is_overdue = runner->phase != PHASE_STARTING && expires(&runner->phase_deadline_ms);

	/* A snapshot holds the link, so the execs' last words wait until it is over. */
	bool link_is_free = runner->phase <= PHASE_RUNNING || snapshot_is_stuck(runner);
	bool has_exited = runner->primary && runner->primary->has_exited;
	struct fcvm_error why;

	if (has_exited && link_is_free) {
		begin_ending(runner);
	} else if (has_exited && runner->phase == PHASE_ENDING && is_overdue) {
		end_in_order(runner);
	} else if (runner->phase == PHASE_THAWING && is_overdue) {
		fcvm_error_set(&why, "the guest did not come back within %g s of being saved",
			       (double)options.limits.freeze_ms / 1000);
		fail(runner, &why);
	}
	snapshot_advance(runner, is_overdue);
	snapshot_consider_startup(runner);
}

static void notice_failures(struct runner *runner)
{
	bool vmm_is_gone = runner->vmm_exited || runner->vmm.process.pid == 0;
	struct fcvm_error why;

	if (runner->phase == PHASE_ENDING &&
	    (runner->abort_signal || sessions_all_exited(runner))) {
		end_in_order(runner);
	} else if (runner->network_failed && !runner->failure.message[0]) {
		runner->failure = *network_failure(&runner->plan->network);
		runner_abort(runner, SIGKILL);
	} else if (volumes_advance(runner, &why) < 0) {
		give_up(runner, &why);
	} else if (runner->link.failure < 0) {
		why = runner->link.error;
		fail(runner, &why);
	} else if (vmm_is_gone && runner->stand_in.vmm && !runner->supply_failed) {
		stand_in_note_end(&runner->stand_in);
	} else if (vmm_is_gone || runner->supply_failed) {
		fcvm_vmm_kill(&runner->vmm, &why);
		fail(runner, &why);
	}
}

static void advance(struct runner *runner)
{
	if (runner->phase != PHASE_ENDED)
		advance_phase(runner);
	if (runner->phase != PHASE_ENDED)
		enforce_deadlines(runner);
	caller_advance(runner);
	clients_advance(runner);
	pulse_advance(runner);
	if (runner->phase != PHASE_ENDED)
		record_health(runner);
	caller_notify_if_healthy(runner);
	sessions_advance(runner);
	if (runner->phase == PHASE_ENDED)
		return;
	notice_failures(runner);
	/* An end cuts sessions off, and nothing may wake the loop to tell their clients. */
	if (runner->phase == PHASE_ENDED)
		sessions_advance(runner);
}

static int take_turn(struct runner *runner)
{
	struct fcvm_loop *loop = &runner->loop;
	struct fcvm_vmm *vmm = &runner->vmm;
	int64_t deadline_ms = FCVM_NEVER;

	sessions_watch(runner);
	clients_watch(runner);
	caller_watch(runner);
	if (runner->phase != PHASE_ENDED) {
		volumes_watch(runner);
		int64_t guests_deadline_ms = guest_watch(runner);

		fcvm_loop_watch(loop, &vmm->process.messages.fd, POLLIN, fcvm_tail_read,
				&vmm->process.messages);
		fcvm_loop_watch(loop, &vmm->process.pidfd, POLLIN, fcvm_loop_set_flag,
				&runner->vmm_exited);
		if (!runner->network_failed)
			fcvm_loop_watch(loop, &runner->plan->network.keeper, POLLIN,
					fcvm_loop_set_flag, &runner->network_failed);
		fcvm_loop_watch(loop, &runner->supply.fd, POLLIN, fcvm_loop_set_flag,
				&runner->supply_failed);
		deadline_ms = MIN(MIN(runner->phase_deadline_ms, runner->timeout_deadline_ms),
				  MIN(runner->kill_deadline_ms, runner->force_deadline_ms));
		deadline_ms = MIN(deadline_ms, MIN(runner->health_deadline_ms, guests_deadline_ms));
		deadline_ms = MIN(deadline_ms, runner->pulse.deadline_ms);
	}
	return fcvm_loop_turn(loop, deadline_ms);
}

static int start(struct runner *runner, struct fcvm_error *err)
{
	int r = caller_open(runner, err);

	fcvm_vmm_init(&runner->vmm, &runner->plan->machine, -1, NULL);
	timeline_step("make the VM's record");
	if (r == 0)
		r = home_create(runner->store, runner->plan, &runner->home, err);
	runner->log.dirfd = runner->home.dir.fd;
	return r ?: copies_move(&runner->plan->mounts, &runner->home, err) ?: start_vmm(runner, err);
}

static void run_loop(struct runner *runner)
{
	struct fcvm_error why;

	while (runner->phase != PHASE_ENDED ||
	       !(sessions_all_written(runner) || runner->caller.gave_up_on_output)) {
		int r = take_turn(runner);

		if (r < 0) {
			fcvm_error_set_code(&why, r, "wait for events");
			give_up(runner, &why);
			runner->caller.gave_up_on_output = true;
		}
		advance(runner);
	}
	if (runner->primary && runner->primary->lost_output) {
		runner->exit = runner->primary->exit;
		home_note_end(&runner->home, &runner->exit, exit_reason(runner));
		caller_hand_over_record(runner);
	}
}

int runner_supervise(const struct fcvm_store *store, struct plan *plan, int leash)
{
	struct runner runner = {
		.store = store,
		.plan = plan,
		.caller = { (int)options.ready_fd, leash, -1,
			    .missed_resize = plan_resumes_workload(plan) && plan->is_attached &&
					     (plan->process.flags & FCVM_PROCESS_TERMINAL) },
		.pulse.deadline_ms = FCVM_NEVER,
		.health = health_is_checked(plan->config) ? "starting" : "healthy",
		.health_deadline_ms = FCVM_NEVER,
		.home = HOME_INIT,
		.supply = FCVM_SUPPLY_INIT,
		.entry = FCVM_STAGE_INIT,
		.link.fd = -1,
		.log = FCVM_LOG_WRITER_INIT(-1),
		.timeout_deadline_ms = FCVM_NEVER,
		.kill_deadline_ms = FCVM_NEVER,
		.force_deadline_ms = FCVM_NEVER,
	};
	struct fcvm_exit refusal = { .status = FCVM_EXIT_FAILURE };

	if (start(&runner, &refusal.error) < 0)
		end(&runner, &refusal);
	else
		run_loop(&runner);
	caller_announce_end(&runner);

	cJSON_Delete(runner.home.record);
	clients_free(&runner);
	sessions_free(&runner);
	fcvm_loop_free(&runner.loop);
	fcvm_list_free(&runner.last_console_lines);
	fcvm_list_free(&runner.save.layers);
	fcvm_buffer_free(&runner.hook_output);
	fcvm_rings_close(&runner.rings);
	caller_close(&runner);
	return runner.exit.status;
}
