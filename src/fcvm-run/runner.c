/*
 * The runner joins the parts of a VM with one loop. Each part owns its state and calls only those
 * beneath it; what one must tell another that is above it passes through here.
 *
 * Handlers only note what happened. Between turns, advance() acts on it, so nothing that the loop
 * refers to is freed during a turn.
 */
#include "runner.h"

#include <stdio.h>

#include "caller.h"
#include "cli/report.h"
#include "control.h"
#include "core/pod.h"
#include "ops/subprocess.h"
#include "plan/volume_copies.h"
#include "pooling.h"
#include "start.h"
#include "suspension.h"

/* How long the execs of a workload that has ended get to report. */
#define ENDING_LIMIT_MS 10000

struct runner {
	struct plan *plan;
	struct cache *cache;
	struct timeline *timeline;

	/* From the lowest up. */
	struct record record;
	struct membership membership;
	struct suspension suspension;
	struct machine machine;
	struct watchdog watchdog;
	struct container container;
	struct trims trims;
	struct saver saver;
	struct start start;
	struct pooling pooling;
	struct shutdown shutdown;
	struct control control;
	struct caller caller;

	struct fcvm_loop loop;
	int64_t ending_deadline_ms;
	struct fcvm_exit exit;
	bool is_suspended;
	struct fcvm_list console; /* its last lines, if the guest is to blame for the end */
};

static bool is_in(const struct runner *runner, enum container_state state)
{
	return runner->container.state == state;
}

static void on_link_opened(void *owner, bool is_new_session)
{
	struct runner *runner = owner;

	if (is_new_session)
		start_greet(&runner->start);
	else
		saver_note_link(&runner->saver);
}

static int on_frame(void *owner, const struct fcvm_frame *frame)
{
	struct runner *runner = owner;

	watchdog_note_answer(&runner->watchdog);
	if (frame->channel >= FCVM_FIRST_SHARE_CHANNEL)
		return shares_receive(&runner->container.shares, frame);
	if (frame->channel >= FCVM_FIRST_MOUNT_CHANNEL)
		return volume_servers_receive(&runner->machine.volumes, frame);
	if (frame->type == FCVM_FRAME_USAGE)
		control_report_usage(&runner->control, frame->payload);
	if (frame->type == FCVM_FRAME_PAUSED)
		control_report_pause(&runner->control);
	start_receive(&runner->start, frame);
	saver_receive(&runner->saver, frame);
	return container_receive(&runner->container, frame);
}

static void draw_timeline(const struct runner *runner)
{
	const struct plan *plan = runner->plan;
	struct fcvm_error err;
	char title[256];

	snprintf(title, sizeof(title), "%s, from %s, on %s with %s", runner->record.name,
		 origin_name(&plan->origin), fcvm_machine_vmm(&plan->machine),
		 fcvm_machine_accelerator(&plan->machine));
	if (timeline_close(runner->timeline, title, &err) < 0)
		cli_report("warning: %s", err.message);
}

static void record_end(struct runner *runner)
{
	const char *reason = runner->exit.out_of_memory ? "oom" : "exit";

	if (runner->shutdown.has_timed_out)
		reason = "timeout";
	else if (runner->exit.error.message[0])
		reason = "error";
	record_note_end(&runner->record, &runner->exit, reason, &runner->console);
	if (runner->is_suspended) {
		fcvm_vm_record_note_suspension(runner->record.json);
		fcvm_json_set_text(runner->record.json, "error", NULL);
	}
	caller_hand_over_record(&runner->caller);
}

static void stop_machine(struct runner *runner)
{
	FCVM_AUTO_LIST struct fcvm_list console = { 0 };
	struct fcvm_error why;

	machine_read_console(&runner->machine, true, &console);
	record_keep_console(&runner->record, &console);
	if (cli_logs(CLI_LOG_DEBUG) && runner->console.count == 0)
		fcvm_list_extend(&runner->console, &console);
	/* Whatever the guest made of a disk that failed, that is the cause. */
	if (own_disks_flush(&runner->machine.disks, !runner->record.is_transient,
			    runner->plan->spec->launch.limits.flush_ms, -1, &why) < 0)
		runner->exit = (struct fcvm_exit){ FCVM_EXIT_FAILURE, .error = why };
	machine_stop(&runner->machine);
	if (!runner->container.workload)
		suspension_put_back(&runner->suspension, runner->plan, runner->record.dir.fd);
}

/* A VM whose disk has not reached the host's must not pass for one that ended well. */
static void release_vm(struct runner *runner)
{
	struct fcvm_error why;

	if (record_release(&runner->record, &why) < 0 && !runner->exit.error.message[0])
		runner->exit = (struct fcvm_exit){ FCVM_EXIT_FAILURE, .error = why };
}

static void end(struct runner *runner, struct fcvm_exit exit)
{
	if (is_in(runner, CONTAINER_ENDED))
		return;
	runner->exit = exit;
	saver_cancel(&runner->saver);
	draw_timeline(runner);
	container_end(&runner->container, &exit);
	/* `rm -f` kills a runner that does not answer. So all are answered first, and wait for its
	 * lock.
	 */
	if (machine_backs_forks(&runner->machine)) {
		clients_stop_listening(&runner->control.clients);
		control_report_end(&runner->control, &runner->exit);
		machine_release_forks(&runner->machine);
	}
	stop_machine(runner);
	membership_close(&runner->membership);
	cache_close(runner->cache);
	plan_release(runner->plan);
	record_end(runner);
	clients_stop_listening(&runner->control.clients);
	release_vm(runner);
	control_report_end(&runner->control, &runner->exit);
	cli_log("the VM has ended with status %d", runner->exit.status);
}

/* For a failure that is neither the workload's nor the guest's. */
static void give_up(struct runner *runner, const struct fcvm_error *why)
{
	end(runner, (struct fcvm_exit){ .status = FCVM_EXIT_FAILURE, .error = *why });
}

/* The guest or its VMM has failed, which they also do when their memory or a disk has. */
static void fail(struct runner *runner, struct fcvm_error *why)
{
	const struct origin *origin = &runner->plan->origin;
	bool has_lost_server = machine_has_lost_server(&runner->machine, why);

	if (start_can_fall_back(&runner->start, -EIO, why)) {
		if (start_machine(&runner->start, why) < 0)
			give_up(runner, why);
		return;
	}
	if (has_lost_server)
		fcvm_error_prefix(why, "VM %s cannot go on", runner->record.name);
	else
		machine_read_console(&runner->machine, false, &runner->console);
	if (is_in(runner, CONTAINER_STARTING)) {
		fcvm_vmm_explain_restore(&runner->machine.vmm, why);
		origin_blame(origin, -EIO, why);
	}
	/* For the sake of its console. Forks start all or none. */
	if (runner->plan->is_kept && runner->console.count > 0 && origin->kind != ORIGIN_FORK)
		record_keep(&runner->record);
	give_up(runner, why);
}

static void become_running(struct runner *runner)
{
	enum health health =
		runner->cache->takes_startup ? HEALTH_STARTING : runner->container.health;
	struct fcvm_error err;

	if (record_note_running(&runner->record, health, runner->container.health_exit_code, &err) <
	    0) {
		give_up(runner, &err);
		return;
	}
	if (runner->plan->is_kept)
		record_keep(&runner->record);
	else if (runner->plan->origin.is_restart)
		record_doom(&runner->record);
	fcvm_stage_end(&runner->plan->mounts.stage);
	network_open_ports(&runner->plan->network);
	cli_log("VM %s is running", runner->record.name);
	draw_timeline(runner);
	runner->container.state = CONTAINER_RUNNING;
	runner->container.has_run = true;
	shutdown_start_timeout(&runner->shutdown);
	caller_announce_start(&runner->caller);
	fcvm_close(&runner->pooling.pool);
}

static int advance_pooling(struct runner *runner, struct fcvm_error *err)
{
	if (runner->pooling.state == POOLING_OVER)
		return 0;
	int r = pooling_advance(&runner->pooling, err);

	if (runner->pooling.state == POOLING_OVER)
		caller_take_claim(&runner->caller, &runner->pooling.claim);
	return r;
}

static void advance_start(struct runner *runner)
{
	struct fcvm_error why;

	if (advance_pooling(runner, &why) < 0) {
		give_up(runner, &why);
		return;
	}
	if (runner->plan->spec->launch.is_held && runner->container.is_held &&
	    caller_lets_start(&runner->caller))
		start_release(&runner->start);
	int r = start_advance(&runner->start, &why);
	if (r > 0)
		become_running(runner);
	else if (r == -ETIMEDOUT)
		fail(runner, &why);
	else if (r < 0)
		give_up(runner, &why);
}

static void note_silence(struct runner *runner, const char *message)
{
	watchdog_note_silence(&runner->watchdog);
	control_report_silence(&runner->control, message);
}

/* The cache's startup entry is of the moment when the workload is first healthy. */
static void consider_startup_entry(struct runner *runner)
{
	struct cache *cache = runner->cache;
	struct fcvm_error err;

	cache->takes_startup &= !runner->container.is_disturbed;
	if (!cache->takes_startup || runner->container.health != HEALTH_HEALTHY ||
	    runner->saver.state != SAVER_IDLE)
		return;
	const struct save save = { SAVE_FOR_STARTUP, cache_begin_entry(cache, &err), &cache->entry,
				   -1 };

	int r = save.stage_fd < 0 ? save.stage_fd : saver_begin(&runner->saver, save, &err);
	if (r < 0)
		cache_take_startup(cache, r, &err);
}

static void take_suspension(struct runner *runner, const struct save_result *result)
{
	static const struct fcvm_exit exit = { FCVM_EXIT_FAILURE,
					       .error = { "the VM has been suspended" } };

	control_report_save(&runner->control, result);
	runner->is_suspended = result->code == 0;
	if (runner->is_suspended)
		end(runner, exit);
	else
		suspension_abandon(runner->record.dir.fd);
}

static void take_save(struct runner *runner, struct save_result *result)
{
	struct fcvm_error why;

	if (result->guest_is_silent)
		note_silence(runner, result->error.message);
	if (result->purpose == SAVE_FOR_STARTUP)
		cache_take_startup(runner->cache, result->code, &result->error);
	else if (result->purpose == SAVE_FOR_SUSPENSION)
		take_suspension(runner, result);
	else if (result->purpose != SAVE_FOR_PRESTART)
		control_report_save(&runner->control, result);
	else if (start_take_prestart(&runner->start, result, &why) < 0)
		give_up(runner, &why);
}

static void advance_saving(struct runner *runner)
{
	struct save_result result;

	if (saver_advance(&runner->saver, &result))
		take_save(runner, &result);
	if (!control_holds_guest(&runner->control))
		saver_resume(&runner->saver);
}

static void begin_ending(struct runner *runner)
{
	/* The container's execs have died with it, but not those beside it. */
	control_kill_execs(&runner->control);
	if (runner->container.primary->exit.status < FCVM_EXIT_SIGNALLED)
		network_linger(&runner->plan->network);
	runner->container.state = CONTAINER_ENDING;
	runner->ending_deadline_ms = fcvm_now_ms() + ENDING_LIMIT_MS;
	if (!runner->record.is_transient || mount_set_has_disk_volumes(&runner->plan->mounts))
		trims_begin(&runner->trims, TRIM_LARGE);
	if (!shutdown_must_flush_disk(&runner->shutdown))
		return;
	container_flush_disk(&runner->container);
	runner->ending_deadline_ms += runner->plan->spec->launch.limits.flush_ms;
}

static void advance_life(struct runner *runner)
{
	advance_saving(runner);
	if (is_in(runner, CONTAINER_STARTING))
		advance_start(runner);
	/* A save holds the link, so the execs' last words wait until it is over. */
	if (runner->container.state < CONTAINER_ENDING &&
	    container_has_exited(&runner->container) && saver_leaves_link_free(&runner->saver))
		begin_ending(runner);
	if (is_in(runner, CONTAINER_RUNNING))
		consider_startup_entry(runner);
	if (is_in(runner, CONTAINER_RUNNING) && runner->saver.state == SAVER_IDLE)
		trims_grant_wishes(&runner->trims);
	if (!is_in(runner, CONTAINER_ENDED))
		shutdown_enforce_deadlines(&runner->shutdown);
}

/* A guest that waits for a registry is silent too, and that has a limit of its own. */
static int64_t silence_limit_ms(const struct plan *plan)
{
	const struct fcvm_limits *limits = &plan->spec->launch.limits;

	return limits->answer_ms + (origin_is_arriving(&plan->origin) ? limits->fetch_ms : 0);
}

static void watch_over_guest(struct runner *runner)
{
	int64_t limit_ms = silence_limit_ms(runner->plan);
	bool is_depended_on = runner->shutdown.is_requested ||
			      runner->plan->workload.has_health_check ||
			      control_waits_for_guest(&runner->control);
	struct fcvm_error why;

	if (!is_in(runner, CONTAINER_RUNNING) || runner->saver.state != SAVER_IDLE ||
	    !is_depended_on) {
		watchdog_rest(&runner->watchdog);
	} else if (watchdog_advance(&runner->watchdog, &runner->machine.agent, limit_ms)) {
		fcvm_error_set(&why, "its guest does not answer within %g s",
			       (double)limit_ms / 1000);
		note_silence(runner, why.message);
		runner->shutdown.is_forced |= runner->shutdown.is_requested;
	}
}

static void publish_health(struct runner *runner)
{
	const struct container *container = &runner->container;
	enum health health = runner->watchdog.is_silent ? HEALTH_UNHEALTHY : container->health;
	/* Clients that wait for health must not get into the cache's startup entry. */
	bool is_held_back = runner->cache->entry.fd >= 0 ||
			    (runner->cache->takes_startup && health == HEALTH_HEALTHY);

	record_note_health(&runner->record, is_held_back ? runner->record.health : health,
			   container->health_exit_code);
	if (is_in(runner, CONTAINER_RUNNING) && runner->saver.state == SAVER_IDLE)
		caller_announce_health(&runner->caller);
}

static void notice_failures(struct runner *runner)
{
	struct fcvm_error why;

	while (volume_servers_take_loss(&runner->machine.volumes, &why)) {
		if (is_in(runner, CONTAINER_STARTING)) {
			give_up(runner, &why);
			return;
		}
		cli_report("%s", why.message);
		record_note_warning(&runner->record, why.message);
	}
	if (machine_check(&runner->machine, &why) < 0 ||
	    saver_check_guest(&runner->saver, &why) < 0)
		fail(runner, &why);
}

static bool is_over(const struct runner *runner)
{
	if (runner->shutdown.is_forced)
		return true;
	if (!is_in(runner, CONTAINER_ENDING))
		return false;
	bool awaits_execs =
		!runner->shutdown.abort_signal && control_has_running_execs(&runner->control);

	return (!awaits_execs && !container_is_flushing(&runner->container) &&
		!trims_are_running(&runner->trims)) ||
	       fcvm_now_ms() >= runner->ending_deadline_ms;
}

static void advance_end(struct runner *runner)
{
	struct network *network = &runner->plan->network;

	if (network->has_failed && !is_over(runner))
		shutdown_fail(&runner->shutdown, network_failure(network));
	if (is_over(runner))
		end(runner, shutdown_verdict(&runner->shutdown));
	else if (!saver_has_machine(&runner->saver))
		notice_failures(runner);
}

static void advance(struct runner *runner)
{
	if (!is_in(runner, CONTAINER_ENDED))
		advance_life(runner);
	caller_advance(&runner->caller);
	control_advance(&runner->control);
	watch_over_guest(runner);
	/* A client may just have let go of it. */
	if (!is_in(runner, CONTAINER_ENDED) && !control_holds_guest(&runner->control))
		saver_resume(&runner->saver);
	if (is_in(runner, CONTAINER_RUNNING) || is_in(runner, CONTAINER_ENDING))
		publish_health(runner);
	if (!is_in(runner, CONTAINER_ENDED))
		advance_end(runner);
	/* An end cuts sessions off, and nothing may wake the loop to tell their clients. */
	if (is_in(runner, CONTAINER_ENDED))
		control_advance(&runner->control);
	sessions_advance(&runner->container.sessions);
}

/* Returns when the loop must wake next. */
static int64_t watch_vm(struct runner *runner)
{
	struct fcvm_loop *loop = &runner->loop;
	bool has_machine = !saver_has_machine(&runner->saver);

	if (has_machine)
		volume_servers_watch(&runner->machine.volumes, loop);
	shares_watch(&runner->container.shares, loop);
	network_watch(&runner->plan->network, loop);
	pooling_watch(&runner->pooling, loop);
	const int64_t deadlines_ms[] = {
		has_machine ? machine_watch(&runner->machine, loop) : FCVM_NEVER,
		saver_watch(&runner->saver, loop),
		is_in(runner, CONTAINER_STARTING) ? start_deadline(&runner->start) : FCVM_NEVER,
		shutdown_deadline(&runner->shutdown),
		runner->watchdog.deadline_ms,
		runner->record.health_deadline_ms,
		runner->ending_deadline_ms,
	};
	int64_t earliest_ms = FCVM_NEVER;

	for (size_t i = 0; i < FCVM_COUNT(deadlines_ms); i++)
		earliest_ms = MIN(earliest_ms, deadlines_ms[i]);
	return earliest_ms;
}

static void take_turn(struct runner *runner)
{
	struct fcvm_error why;

	sessions_watch(&runner->container.sessions, &runner->loop);
	clients_watch(&runner->control.clients, &runner->loop);
	caller_watch(&runner->caller, &runner->loop);
	int r = fcvm_loop_turn(&runner->loop,
			       is_in(runner, CONTAINER_ENDED) ? FCVM_NEVER : watch_vm(runner));
	if (r < 0) {
		fcvm_error_set_code(&why, r, "wait for events");
		give_up(runner, &why);
		runner->caller.gave_up_on_output = true;
	}
}

static void run(struct runner *runner)
{
	const struct container *container = &runner->container;

	while (!is_in(runner, CONTAINER_ENDED) ||
	       !(sessions_all_written(&container->sessions) || runner->caller.gave_up_on_output)) {
		take_turn(runner);
		advance(runner);
	}
	if (runner->caller.late_signal)
		runner->exit.status = FCVM_EXIT_SIGNALLED + runner->caller.late_signal;
	if (container->primary && container->primary->lost_output) {
		runner->exit = container->primary->exit;
		record_end(runner);
	}
}

static int open_vm(struct runner *runner, struct fcvm_error *err)
{
	struct record *record = &runner->record;
	const struct fcvm_launch_spec *launch = &runner->plan->spec->launch;
	const char *socket_name = launch->files ? FCVM_VM_FILES_SOCKET : FCVM_VM_CONTROL_SOCKET;

	timeline_step(runner->timeline, "make the VM's record");
	int r = caller_open(&runner->caller, err) ?: record_open(record, runner->plan, err);
	if (r == 0)
		r = membership_claim(&runner->membership, runner->plan, record, err);
	if (r == 0)
		r = network_lend_files(&runner->plan->network, record->dir.fd, err);
	if (r == 0)
		r = clients_listen(&runner->control.clients, record->dir.fd, socket_name, err)
			    ?: record_publish(record, FCVM_VM_STARTING, err);
	if (r == 0)
		r = record_write_id(record, launch->id_file, err);
	if (r == 0 && !launch->files)
		r = membership_activate(&runner->membership, err);
	/* The directory that it started in must stay free to unmount. */
	if (r == 0 && chdir("/") < 0)
		r = fcvm_fail_errno(err, "leave the working directory");
	if (r == 0)
		r = volume_copies_move(&runner->plan->mounts, &record->dir, record->name,
				       record->config, err);
	return r ?: suspension_take(&runner->suspension, runner->plan, record->dir.fd, err);
}

static void join_parts(struct runner *runner, int ready_fd, int leash)
{
	static const struct fcvm_link_events events = { on_link_opened, on_frame };
	struct machine *machine = &runner->machine;
	struct container *container = &runner->container;

	machine_init(machine, runner->plan, &events, runner);
	container_init(container, runner->plan, &machine->agent.link);
	runner->trims = (struct trims){ &machine->disks, &container->sessions };
	saver_init(&runner->saver, machine, container, &runner->record, &runner->trims,
		   &runner->membership);
	runner->start = (struct start){ runner->plan,	  runner->cache,
					runner->timeline, &runner->record,
					machine,	  container,
					&runner->saver,	  &runner->membership };
	shutdown_init(&runner->shutdown, container, &runner->saver, &runner->watchdog);
	runner->control =
		(struct control){ CLIENTS_INIT,		 container,	    &machine->agent,
				  &runner->saver,	 &runner->shutdown, &runner->record,
				  &runner->plan->network };
	pooling_init(&runner->pooling, &runner->start,
		     runner->plan->spec->launch.is_pooled ? fcvm_take_fd(&ready_fd) : -1);
	caller_init(&runner->caller, &runner->shutdown, &runner->record, ready_fd, leash);
}

int runner_supervise(struct plan *plan, struct cache *cache, struct timeline *timeline,
		     int ready_fd, int leash)
{
	struct runner runner = { plan,
				 cache,
				 timeline,
				 RECORD_INIT,
				 { &plan->network, -1 },
				 .watchdog = WATCHDOG_INIT,
				 .ending_deadline_ms = FCVM_NEVER };
	struct fcvm_error why;

	join_parts(&runner, ready_fd, leash);
	int r = open_vm(&runner, &why) ?: start_machine(&runner.start, &why);

	if (r < 0) {
		fcvm_subprocess_tell_cause(r);
		give_up(&runner, &why);
	}
	run(&runner);
	caller_announce_end(&runner.caller, &runner.exit, &runner.console);

	caller_close(&runner.caller);
	clients_free(&runner.control.clients);
	container_free(&runner.container);
	machine_free(&runner.machine);
	record_free(&runner.record);
	pooling_close(&runner.pooling);
	fcvm_loop_free(&runner.loop);
	fcvm_list_free(&runner.console);
	return runner.exit.status;
}
