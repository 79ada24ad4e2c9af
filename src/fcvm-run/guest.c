/* The conversation with the agent about the VM as a whole. Nothing that it says is trusted. */
#include <fcntl.h>
#include <sys/random.h>

#include "cli/report.h"
#include "core/clock.h"
#include "options.h"
#include "runner.h"

#define SEED_SIZE 32

static void put_time(struct fcvm_buffer *fields)
{
	fcvm_put_number(fields, FCVM_FIELD_TIME_NS, (uint64_t)fcvm_clock_ns(CLOCK_REALTIME));
}

static void send_identity(struct runner *runner)
{
	struct fcvm_buffer fields = { 0 };
	const struct fcvm_buffer *network = &runner->plan->network.identity;
	uint8_t seed[SEED_SIZE];

	/* With no seed the agent refuses to go on. */
	if (getrandom(seed, sizeof(seed), 0) == sizeof(seed))
		fcvm_put_bytes(&fields, FCVM_FIELD_SEED, seed, sizeof(seed));
	fcvm_put_text(&fields, FCVM_FIELD_HOSTNAME,
		      fcvm_json_text(home_config(&runner->home), "hostname"));
	fcvm_buffer_append(&fields, network->data, network->length);
	put_time(&fields);
	fcvm_link_send_fields(&runner->link, FCVM_FRAME_IDENTITY, 0, &fields);
}

static void log_output(void *observer, uint8_t stream, struct fcvm_bytes data)
{
	/* A full disk costs log entries, and not the workload. */
	fcvm_log_append(observer, stream, data);
}

/* Copies of this process's standard streams, or none. */
static void choose_streams(const struct runner *runner, bool attached, int fds[FCVM_STREAM_COUNT])
{
	bool takes_input = runner->plan->process.flags & FCVM_PROCESS_STDIN;

	for (int fd = 0; fd < FCVM_STREAM_COUNT; fd++)
		fds[fd] = attached && (fd != STDIN_FILENO || takes_input)
				  ? fcntl(fd, F_DUPFD_CLOEXEC, 0)
				  : -1;
}

static void open_first_sessions(struct runner *runner)
{
	const struct plan *plan = runner->plan;
	struct fcvm_bytes start = fcvm_bytes_of(&plan->start);
	bool is_one_command = plan->is_clone && plan->process.argv.count > 0;
	int fds[FCVM_STREAM_COUNT];

	choose_streams(runner, plan->is_attached && !is_one_command, fds);
	runner->primary = runner->workload =
		session_open(runner, fds, plan->is_clone ? NULL : &start);
	if (runner->workload && is_one_command) {
		choose_streams(runner, true, fds);
		runner->primary = session_open(runner, fds, &start);
	}
	if (!runner->primary) {
		runner->link.failure = fcvm_fail_memory(&runner->link.error);
		return;
	}
	runner->workload->channel.observe = log_output;
	runner->workload->channel.observer = &runner->log;
}

/* The time is read here, when the agent is known to be listening, so that it arrives fresh. */
static void on_opened(void *owner, bool new_session)
{
	struct runner *runner = owner;

	if (new_session) {
		cli_log("the agent answered, with link version %u", runner->link.peer_version);
		send_identity(runner);
		open_first_sessions(runner);
		if (options.health_check.length > 0)
			fcvm_link_send_fields(&runner->link, FCVM_FRAME_CHECK_HEALTH, 0,
					      &options.health_check);
	} else if (runner->phase == PHASE_THAWING) {
		struct fcvm_buffer fields = { 0 };

		put_time(&fields);
		fcvm_link_send_fields(&runner->link, FCVM_FRAME_THAW, 0, &fields);
		runner_enter(runner, PHASE_RUNNING, 0);
	}
}

static int on_frame(void *owner, const struct fcvm_frame *frame)
{
	struct runner *runner = owner;

	if (frame->type == FCVM_FRAME_READY && runner->plan->is_clone)
		runner->workload->has_started = true;
	else if (frame->type == FCVM_FRAME_FROZEN && runner->phase == PHASE_FREEZING)
		runner_enter(runner, PHASE_FROZEN, 0);
	else if (frame->type == FCVM_FRAME_HEALTH)
		runner->health = fcvm_get_number(frame->payload, FCVM_FIELD_HEALTHY, 0)
					 ? "healthy"
					 : "unhealthy";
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

/* A new connection replaces the old one, whose end Firecracker may never report. */
void guest_connect(void *object, short events)
{
	struct runner *runner = object;
	int fd = fcvm_vmm_take_link(&runner->vmm);

	(void)events;
	if (fd >= 0)
		fcvm_link_attach(&runner->link, fd);
	else if (fd != -EAGAIN && fd != -ECONNABORTED)
		runner->link.failure =
			fcvm_fail_code(&runner->link.error, fd, "connect to the agent");
}
