/*
 * Taking snapshots of the VM: for the cache, or for a client, into a directory that it passed. A
 * fork point is taken like any other.
 *
 * The agent freezes the container and both ends empty the link. The VM is saved in that state, and
 * the link is opened again. A clone wakes up in the same wait as its source, and hears another
 * host.
 */
#include <string.h>

#include "cli/report.h"
#include "core/clock.h"
#include "options.h"
#include "runner.h"

/* A resumed workload's output starts with what it wrote before it was saved. */
#define MAX_STARTUP_OUTPUT FCVM_MIB

void snapshot_freeze(struct runner *runner)
{
	runner->awaits_settling = false;
	fcvm_link_send_fields(&runner->link, FCVM_FRAME_FREEZE, 0, NULL);
	fcvm_link_hold(&runner->link);
}

/* Volumes need the link until they are at rest. */
static void bring_to_rest(struct runner *runner)
{
	runner->awaits_settling = runner->volumes;
	if (runner->awaits_settling)
		fcvm_link_send_fields(&runner->link, FCVM_FRAME_SETTLE, 0, NULL);
	else
		snapshot_freeze(runner);
	runner_enter(runner, PHASE_FREEZING, options.limits.freeze_ms);
}

/* Only a clone's is a diff. Others' clones then need no server, and no cache entry stays alive. */
static int prepare_for(struct runner *runner, const struct client *client, struct fcvm_error *err)
{
	const struct fcvm_save save = { client->passed.fds[0],
					runner->plan->origin == ORIGIN_SNAPSHOT };

	if (client->passed.count != (client->wants_fork ? 2 : 1))
		return fcvm_fail(err, -EPROTO, "the request named no directory");
	int r = fcvm_machine_check_page_size(err) ?: mounts_check_snapshot(&runner->plan->mounts, err)
			?: drives_check_snapshot(&runner->plan->drives, err);
	if (r < 0)
		return r;
	return client->wants_fork ? fork_prepare(runner, save.dirfd, err)
				  : saving_prepare(runner, save, err);
}

void snapshot_begin(struct runner *runner, struct client *client)
{
	struct fcvm_error err;

	if (prepare_for(runner, client, &err) < 0) {
		client_fail(client, err.message);
		return;
	}
	runner->snapshot_client = client;
	bring_to_rest(runner);
}

static int begin_entry(struct runner *runner, struct fcvm_error *err)
{
	return fcvm_stage_begin(runner->store, &runner->entry, err)
		       ?: saving_prepare(runner, (struct fcvm_save){ runner->entry.fd, true }, err);
}

/* A VM does without an entry that cannot be made. */
static void end_entry(struct runner *runner, int result, struct fcvm_error *err)
{
	if (result == 0)
		result = cache_publish(runner->plan, &runner->entry, runner->has_begun, err);
	if (result < 0)
		cli_log("the VM was not cached: %s", err->message);
	else
		fcvm_cache_trim(runner->store, runner->plan->cache.limit);
}

bool snapshot_take_prestart(struct runner *runner)
{
	struct plan *plan = runner->plan;
	FCVM_AUTO_JSON cJSON *shape = cJSON_CreateObject();
	struct fcvm_error err = { "the snapshot that it was to start from is gone" };

	fcvm_machine_to_json(&runner->vmm.machine, shape);
	fcvm_json_set_text(shape, "image", fcvm_json_text(plan->config, "image"));
	fcvm_json_set_text(shape, "image_id", plan->image.id);
	int r = begin_entry(runner, &err) ?: saving_write(runner, shape, &err);

	if (!plan->cache.keeps_prestart_private)
		end_entry(runner, r, &err);
	bool is_cached = cache_take_up(runner->store, &runner->entry, plan);

	if (!is_cached && plan->is_forkable)
		plan->fork_obstacle = err;
	if (!is_cached) {
		runner->priming = PRIMING_ABANDONED;
		guest_reach_out(runner);
	}
	return is_cached;
}

/* What a client has sent must not reach later runs. */
static int check_untouched(struct runner *runner, struct fcvm_error *err)
{
	return network_has_had_client(&runner->plan->network)
		       ? fcvm_fail(err, -EBUSY, "a client has connected to it")
		       : 0;
}

void snapshot_consider_startup(struct runner *runner)
{
	struct fcvm_error err;

	if (!runner->plan->cache.takes_startup || runner->phase != PHASE_RUNNING ||
	    strcmp(runner->health, "healthy") != 0)
		return;
	runner->plan->cache.takes_startup = false;
	if (check_untouched(runner, &err) < 0 || begin_entry(runner, &err) < 0) {
		cli_log("the VM was not cached: %s", err.message);
		fcvm_stage_end(&runner->entry);
		return;
	}
	bring_to_rest(runner);
}

static void save_startup(struct runner *runner)
{
	struct fcvm_error err;

	int r = fcvm_log_copy(&runner->log, runner->entry.fd, MAX_STARTUP_OUTPUT);

	r = r < 0 ? fcvm_fail_code(&err, r, "keep its output")
		  : saving_write(runner, home_config(&runner->home), &err);
	end_entry(runner, r ?: check_untouched(runner, &err), &err);
}

static void save_for(struct runner *runner, struct client *client)
{
	struct fcvm_error err;

	if (runner->workload->has_exited)
		client_fail(client, "its workload has ended");
	else if (runner->runs_vms)
		client_fail(client, "it runs VMs of its own, whose state a snapshot or a fork "
				    "would lose; end those first");
	else if ((client->wants_fork ? fork_write(runner, &err)
				     : saving_write(runner, home_config(&runner->home), &err)) < 0)
		client_fail(client, err.message);
	else
		client_finish(client, &(struct fcvm_exit){ 0 });
}

bool snapshot_is_stuck(const struct runner *runner)
{
	return runner->phase == PHASE_FREEZING && runner->phase_deadline_ms == FCVM_NEVER;
}

void snapshot_advance(struct runner *runner, bool is_overdue)
{
	struct client *client = runner->snapshot_client;

	if (runner->phase == PHASE_FREEZING && is_overdue) {
		/* If the agent answers after all, the VM is thawed without a save. */
		pulse_note_silence(runner, options.limits.freeze_ms);
		fcvm_stage_end(&runner->entry);
		fork_abandon(runner);
		runner->phase_deadline_ms = FCVM_NEVER;
	}
	if (runner->phase != PHASE_FROZEN)
		return;
	if (client && client->fd >= 0)
		save_for(runner, client);
	else if (runner->entry.fd >= 0 && !runner->workload->has_exited && !runner->runs_vms)
		save_startup(runner);
	fcvm_stage_end(&runner->entry);
	fork_abandon(runner);
	runner->snapshot_client = NULL;
	runner_enter(runner, PHASE_THAWING, options.limits.freeze_ms);
	guest_reach_out(runner);
}
