/* The conversation with the agent about the VM as a whole. Nothing that it says is trusted. */
#include <sys/random.h>

#include "cli/report.h"
#include "core/addresses.h"
#include "core/clock.h"
#include "runner.h"
#include "timeline.h"

#define SEED_SIZE 32

static void put_time(struct fcvm_buffer *fields)
{
	fcvm_put_number(fields, FCVM_FIELD_TIME_NS, (uint64_t)fcvm_clock_ns(CLOCK_REALTIME));
}

/* Takes `fields`. The time is read now, when the agent is listening, so that it arrives fresh. */
static void send_identity(struct runner *runner, const char *hostname, struct fcvm_buffer *fields)
{
	uint8_t seed[SEED_SIZE];

	/* With no seed the agent refuses to go on. */
	if (getrandom(seed, sizeof(seed), 0) == sizeof(seed))
		fcvm_put_bytes(fields, FCVM_FIELD_SEED, seed, sizeof(seed));
	fcvm_put_text(fields, FCVM_FIELD_HOSTNAME, hostname);
	put_time(fields);
	fcvm_link_send_fields(&runner->link, FCVM_FRAME_IDENTITY, 0, fields);
}

/* The guest is told nothing of this run, and does ahead what most runs would have it do. */
static void park_for_cache(struct runner *runner)
{
	struct fcvm_buffer fields = { 0 };

	fcvm_put_number(&fields, FCVM_FIELD_MTU,
			runner->vmm.machine.has_nic ? FCVM_ROOTLESS_MTU : 0);
	send_identity(runner, "fcvm", &fields);
	snapshot_freeze(runner);
	runner->priming = PRIMING_PARKING;
}

static void begin(struct runner *runner)
{
	struct network *network = &runner->plan->network;
	struct fcvm_buffer fields = { 0 };

	runner->has_begun = true;
	runner->priming = PRIMING_NONE;
	runner->link.failure = runner_confine(runner, &runner->link.error);
	if (runner->link.failure < 0)
		return;
	fork_warn_of_fallback(runner);
	cache_announce(runner->plan);
	timeline_step("raise the network");
	runner->network_failed = network_raise(network) < 0;
	if (runner->network_failed)
		return;
	timeline_step(plan_resumes_workload(runner->plan) ? "resume the workload"
							  : "start the workload");
	fcvm_buffer_append(&fields, network->identity.data, network->identity.length);
	fcvm_put_number(&fields, FCVM_FIELD_TRACE_RATE, runner->plan->mounts.settings.trace_rate);
	send_identity(runner, fcvm_json_text(home_config(&runner->home), "hostname"), &fields);
	begin_workload(runner);
	if (runner->plan->health_check.length > 0 && !plan_resumes_workload(runner->plan))
		fcvm_link_send_fields(&runner->link, FCVM_FRAME_CHECK_HEALTH, 0,
				      &runner->plan->health_check);
	runner->awaits_timeline = timeline_is_open();
	if (runner->awaits_timeline)
		fcvm_link_send_fields(&runner->link, FCVM_FRAME_RECALL, 0, NULL);
}

static void on_opened(void *owner, bool new_session)
{
	struct runner *runner = owner;

	if (new_session)
		cli_log("the agent answered, with link version %u", runner->link.peer_version);
	if (new_session && runner->plan->cache.takes_prestart) {
		park_for_cache(runner);
	} else if (new_session || runner->priming == PRIMING_ABANDONED) {
		begin(runner);
	} else if (runner->phase == PHASE_THAWING) {
		struct fcvm_buffer fields = { 0 };

		put_time(&fields);
		fcvm_link_send_fields(&runner->link, FCVM_FRAME_THAW, 0, &fields);
		runner_enter(runner, PHASE_RUNNING, 0);
	}
}

static void note_health(struct runner *runner, struct fcvm_bytes fields)
{
	uint64_t status = fcvm_get_number(fields, FCVM_FIELD_STATUS, 0) & UINT8_MAX;

	runner->health = fcvm_get_number(fields, FCVM_FIELD_HEALTHY, 0) ? "healthy" : "unhealthy";
	fcvm_json_set(runner->home.record, "health_exit_code",
		      status ? cJSON_CreateNumber((double)status) : cJSON_CreateNull());
}

static int on_frame(void *owner, const struct fcvm_frame *frame)
{
	struct runner *runner = owner;

	pulse_note_answer(&runner->pulse);
	if (frame->channel >= FCVM_FIRST_MOUNT_CHANNEL)
		return volumes_receive(runner, frame);
	if (frame->type == FCVM_FRAME_FROZEN) {
		runner->runs_vms = fcvm_get_number(frame->payload, FCVM_FIELD_RUNS_VMS, 0);
		/* What the container has left waiting must not pass for the agent's return. */
		fcvm_vmm_refuse_links(&runner->vmm);
	}
	if (frame->type == FCVM_FRAME_TIMELINE && runner->awaits_timeline) {
		runner->awaits_timeline = false;
		timeline_add_guests(frame->payload);
	}
	if (frame->type == FCVM_FRAME_READY && runner->workload &&
	    plan_resumes_workload(runner->plan))
		runner->workload->has_started = true;
	else if (frame->type == FCVM_FRAME_SETTLED && runner->awaits_settling &&
		 runner->phase == PHASE_FREEZING)
		snapshot_freeze(runner);
	else if (frame->type == FCVM_FRAME_FROZEN && runner->priming == PRIMING_PARKING)
		runner->priming = PRIMING_PARKED;
	else if (frame->type == FCVM_FRAME_FROZEN && runner->phase == PHASE_FREEZING)
		runner_enter(runner, PHASE_FROZEN, 0);
	else if (frame->type == FCVM_FRAME_HEALTH)
		note_health(runner, frame->payload);
	else if (frame->type == FCVM_FRAME_USAGE)
		clients_announce_usage(runner, frame->payload);
	return sessions_receive(runner, frame);
}

int guest_link_init(struct runner *runner, struct fcvm_error *err)
{
	static const struct fcvm_link_events events = { on_opened, on_frame };
	uint64_t session;

	if (getrandom(&session, sizeof(session), 0) < 0)
		return fcvm_fail_errno(err, "get random bytes");
	fcvm_link_init(&runner->link, session | 1, &events, runner);
	return 0;
}

/* Until the greetings, a new connection replaces the old, whose end Firecracker may never report.
 */
static void guest_connect(void *object, short events)
{
	struct runner *runner = object;
	int fd = runner->vmm.machine.is_bare ? stand_in_connect(&runner->stand_in, &runner->vmm,
								runner->plan->origin == ORIGIN_BOOT)
					     : fcvm_vmm_take_link(&runner->vmm);

	(void)events;
	if (fd >= 0)
		fcvm_link_attach(&runner->link, fd);
	else if (fd != -EAGAIN && fd != -ECONNABORTED)
		runner->link.failure =
			fcvm_fail_code(&runner->link.error, fd, "connect to the agent");
}

/*
 * The agent connects before the container starts and while that is frozen, and lets it go only
 * after the greetings. So whoever calls while the link is up is a stranger, and gets no answer.
 */
static void on_connection(void *object, short events)
{
	struct runner *runner = object;
	bool awaits_agent =
		!runner->has_begun || runner->phase == PHASE_THAWING || runner->link.fd < 0;

	if (awaits_agent)
		guest_connect(runner, events);
	else
		fcvm_vmm_refuse_links(&runner->vmm);
}

void guest_reach_out(struct runner *runner)
{
	fcvm_link_detach(&runner->link);
	if (!runner->vmm.link_listens || runner->vmm.machine.is_bare)
		guest_connect(runner, 0);
}

int64_t guest_watch(struct runner *runner)
{
	struct fcvm_vmm *vmm = &runner->vmm;

	fcvm_link_watch(&runner->link, &runner->loop);
	if (vmm->machine.is_bare)
		return stand_in_watch(&runner->stand_in, &runner->loop);
	if (vmm->link_listens)
		fcvm_loop_watch(&runner->loop, &vmm->link_fd, POLLIN, on_connection, runner);
	fcvm_loop_watch(&runner->loop, &vmm->console.fd, POLLIN, fcvm_tail_read, &vmm->console);
	return FCVM_NEVER;
}
