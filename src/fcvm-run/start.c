#include "start.h"

#include <string.h>

#include "cli/report.h"
#include "confinement.h"
#include "core/addresses.h"
#include "disk/batch.h"

/* After this, the runner can start no program. */
static int confine(struct start *start, struct fcvm_error *err)
{
	if (start->is_confined)
		return 0;
	start->is_confined = true;
	fcvm_rings_open(&start->machine->rings, 1, FCVM_BATCH_SIZE);
	return confinement_enter(start->plan, start->record->dir.fd, start->cache->takes_startup,
				 err);
}

static void reset_deadline(struct start *start)
{
	start->deadline_ms = fcvm_now_ms() + start->plan->spec->launch.boot_timeout_ms;
}

static int start_once(struct start *start, struct fcvm_error *err)
{
	saver_cancel(start->saver);
	reset_deadline(start);
	int r = machine_start(start->machine, start->record->dir.fd, start->cache->takes_startup,
			      start->timeline, err);
	if (r == 0)
		machine_describe(start->machine, start->record->config);
	/* The time that a registry has taken is not the guest's. */
	if (start->plan->origin.fetcher >= 0)
		reset_deadline(start);
	return r;
}

bool start_can_fall_back(struct start *start, int code, const struct fcvm_error *why)
{
	if (start->has_begun || !cache_fall_back(start->cache, code))
		return false;
	cli_log("passed over a cached snapshot: %s", why->message);
	/* Advice follows a semicolon, and does not apply to an entry that is simply made anew. */
	int cause_length = (int)strcspn(why->message, ";");

	/* A startup snapshot whose files have changed is meant to be passed over. */
	if (code != -ESTALE)
		fcvm_error_set(&start->cache_warning, "%s: %.*s",
			       start->plan->origin.has_booted
				       ? "booting a second time, since the cache cannot restore "
					 "(--no-snapshot boots once)"
				       : "passing over a cached snapshot that cannot be restored",
			       cause_length, why->message);
	if (start->plan->is_forkable)
		start->machine->fork_obstacle = *why;
	return true;
}

int start_machine(struct start *start, struct fcvm_error *err)
{
	const struct origin *origin = &start->plan->origin;
	int r;

	do
		r = start_once(start, err);
	while (r < 0 && start_can_fall_back(start, r, err));
	/* If nothing starts, the cause was not the cache. */
	if (r == 0 && start->cache_warning.message[0])
		cli_report("warning: %s", start->cache_warning.message);
	start->cache_warning.message[0] = '\0';
	/* Done while the guest wakes, it delays nobody. */
	fcvm_vmdir_sweep(start->plan->store);
	if (r == 0 && !cache_may_start_again(start->cache))
		r = confine(start, err);
	return origin_blame(origin, r, err);
}

/* Whoever expects a fresh workload, or forks that copy nothing, must hear otherwise. */
static void announce_surprises(const struct start *start)
{
	const struct plan *plan = start->plan;

	if (plan->spec->machine.is_forkable && !machine_backs_forks(start->machine))
		cli_report("warning: its forks will copy what it has changed, because %s",
			   start->machine->fork_obstacle.message);
	if (plan->origin.kind == ORIGIN_STARTUP)
		cli_report("resumed from the startup snapshot of %s, and not started afresh",
			   fcvm_json_text(plan->origin.snapshot.record, "created_at"));
}

static void send_identity(const struct start *start)
{
	const struct plan *plan = start->plan;
	struct fcvm_buffer fields = { 0 };

	fcvm_buffer_append(&fields, plan->network.identity.data, plan->network.identity.length);
	fcvm_put_number(&fields, FCVM_FIELD_TRACE_RATE, plan->mounts.settings.trace_rate);
	agent_send_identity(&start->machine->agent, start->record->hostname, &fields);
}

static void begin(struct start *start)
{
	struct plan *plan = start->plan;
	struct agent *agent = &start->machine->agent;

	start->has_begun = start->machine->volumes.are_serving = true;
	agent->expects_call = false;
	agent->link.failure = confine(start, &agent->link.error);
	if (agent->link.failure < 0)
		return;
	announce_surprises(start);
	timeline_step(start->timeline, "raise the network");
	membership_set_cut_off(start->membership, start->container->is_held);
	network_raise(&plan->network);
	if (plan->network.has_failed)
		return;
	timeline_step(start->timeline, origin_resumes_workload(&plan->origin)
					       ? "resume the workload"
					       : "start the workload");
	/* A pod that waits has no container yet, and its idle workload must be able to start. */
	if (start->container->is_held && !plan->spec->launch.is_pod)
		container_set_paused(start->container, true);
	/* The workload stays frozen until a container has adopted it, and others run meanwhile. */
	if (plan->spec->launch.is_pod && origin_resumes_source(&plan->origin))
		agent_ask(agent, FCVM_FRAME_PAUSE);
	send_identity(start);
	container_begin(start->container, start->record->dir.fd);
	start->awaits_timeline = timeline_is_open(start->timeline);
	if (start->awaits_timeline)
		agent_ask(agent, FCVM_FRAME_RECALL);
}

void start_greet(struct start *start)
{
	cli_log("the agent answered, with link version %u",
		start->machine->agent.link.peer_version);
	/* It cannot wait for the turn's end, since a resumed workload's output may follow at once.
	 */
	if (!start->cache->takes_prestart)
		begin(start);
}

void start_release(struct start *start)
{
	membership_set_cut_off(start->membership, false);
	container_release(start->container);
	reset_deadline(start);
}

/* The clock, the seed and the names that it has had were only a rehearsal. */
void start_claim(struct start *start)
{
	container_take_claim(start->container);
	send_identity(start);
	start_release(start);
}

void start_receive(struct start *start, const struct fcvm_frame *frame)
{
	if (frame->type != FCVM_FRAME_TIMELINE || !start->awaits_timeline)
		return;
	start->awaits_timeline = false;
	timeline_add_guests(start->timeline, frame->payload);
}

int start_take_prestart(struct start *start, struct save_result *result, struct fcvm_error *err)
{
	int r = 0;

	/* The time that the save took is not the guest's. */
	if (!result->guest_is_silent)
		reset_deadline(start);
	if (cache_take_prestart(start->cache, result->code, &result->error))
		r = start_machine(start, err);
	else if (start->plan->is_forkable)
		start->machine->fork_obstacle = result->error;
	cache_end_entry(start->cache);
	return r;
}

/* The guest is told nothing of this run, and does ahead what most runs would have it do. */
static int save_for_cache(struct start *start, struct fcvm_error *err)
{
	struct cache *cache = start->cache;
	struct save_result refusal = { SAVE_FOR_PRESTART };
	struct fcvm_buffer fields = { 0 };

	fcvm_put_number(&fields, FCVM_FIELD_MTU,
			start->plan->machine.has_nic ? FCVM_ROOTLESS_MTU : 0);
	agent_send_identity(&start->machine->agent, "fcvm", &fields);

	const struct save save = { SAVE_FOR_PRESTART, cache_begin_entry(cache, &refusal.error),
				   cache->keeps_prestart_private ? NULL : &cache->entry, -1 };

	refusal.code =
		save.stage_fd < 0 ? save.stage_fd : saver_begin(start->saver, save, &refusal.error);
	return refusal.code < 0 ? start_take_prestart(start, &refusal, err) : 0;
}

static bool agent_awaits_orders(const struct start *start)
{
	return !start->has_begun && start->saver->state == SAVER_IDLE &&
	       start->machine->agent.link.peer_version > 0;
}

int start_advance(struct start *start, struct fcvm_error *err)
{
	int r = agent_awaits_orders(start) && start->cache->takes_prestart
			? save_for_cache(start, err)
			: 0;

	/* A VM that could not be saved goes on as it is. */
	if (r == 0 && agent_awaits_orders(start))
		begin(start);
	if (r == 0)
		r = container_advance(start->container, err);
	if (r < 0)
		return -EIO;
	if (container_is_up(start->container) && !start->awaits_timeline)
		return 1;
	if (fcvm_now_ms() < start_deadline(start))
		return 0;
	return fcvm_fail(err, -ETIMEDOUT, "%s in %g s; FCVM_BOOT_TIMEOUT allows longer",
			 start->container->hook ? "--on-restore did not end"
						: "the guest did not come up",
			 (double)start->plan->spec->launch.boot_timeout_ms / 1000);
}

/* The VMM's own limits bound a save, and the other members' starts bound a hold. */
int64_t start_deadline(const struct start *start)
{
	bool awaits_peers = start->plan->spec->launch.is_held && start->container->is_held &&
			    container_has_started(start->container);

	return awaits_peers || saver_has_machine(start->saver) ? FCVM_NEVER : start->deadline_ms;
}
