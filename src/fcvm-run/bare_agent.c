#include "bare_agent.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#include "core/clock.h"
#include "core/process.h"

#define SILENCE_MS 10000
#define PIECE_SIZE (64 * FCVM_KIB)
#define EXAMINED_LINES 200

#define WHY_SILENT "it may use another console than the first serial port, or not suit a microVM"

static void send_exit(struct bare_agent *agent, uint32_t channel, const struct fcvm_exit *exit)
{
	struct fcvm_buffer fields = { 0 };

	fcvm_exit_encode(exit, &fields);
	fcvm_link_send_fields(&agent->link, FCVM_FRAME_EXIT, channel, &fields);
}

static void forward_console(void *object, short events)
{
	struct bare_agent *agent = object;
	struct fcvm_bytes output = fcvm_tail_take(&agent->vmm->console, PIECE_SIZE);

	(void)events;
	if (output.length == 0)
		return;
	agent->has_spoken = true;
	fcvm_channel_send(&agent->console, STDOUT_FILENO, output);
}

static void end(struct bare_agent *agent, const struct fcvm_exit *exit)
{
	if (!agent->has_ended)
		send_exit(agent, FCVM_WORKLOAD_CHANNEL, exit);
	agent->has_ended = true;
}

static void take_signal(struct bare_agent *agent, int number)
{
	struct fcvm_error ignored;

	if (number == SIGTERM && fcvm_vmm_press_button(agent->vmm, &ignored) == 0)
		return;
	if (number == SIGTERM || number == SIGKILL || number == SIGINT || number == SIGQUIT ||
	    number == SIGHUP)
		end(agent, &(struct fcvm_exit){ .status = FCVM_EXIT_SIGNALLED + number });
}

static void start(struct bare_agent *agent, uint32_t channel)
{
	static const struct fcvm_exit refusal = {
		FCVM_EXIT_FAILURE,
		.error = { "this VM is from `fcvm boot`, and has no agent to run a command" },
	};

	if (channel == FCVM_WORKLOAD_CHANNEL)
		fcvm_link_send_fields(&agent->link, FCVM_FRAME_STARTED, channel, NULL);
	else
		send_exit(agent, channel, &refusal);
}

static int on_frame(void *owner, const struct fcvm_frame *frame)
{
	static const uint8_t answers[][2] = {
		{ FCVM_FRAME_IDENTITY, FCVM_FRAME_READY },
		{ FCVM_FRAME_FREEZE, FCVM_FRAME_FROZEN },
		{ FCVM_FRAME_MEASURE, FCVM_FRAME_USAGE },
		{ FCVM_FRAME_RECALL, FCVM_FRAME_TIMELINE },
	};
	struct bare_agent *agent = owner;
	bool is_for_console = frame->channel == FCVM_WORKLOAD_CHANNEL;

	for (size_t i = 0; i < FCVM_COUNT(answers); i++)
		if (frame->type == answers[i][0])
			fcvm_link_send_fields(&agent->link, answers[i][1], 0, NULL);
	if (frame->type == FCVM_FRAME_START)
		start(agent, frame->channel);
	if (is_for_console && frame->type == FCVM_FRAME_SIGNAL)
		take_signal(agent, (int)fcvm_get_number(frame->payload, FCVM_FIELD_SIGNAL, 0));
	return is_for_console && fcvm_is_stream_frame(frame)
		       ? fcvm_channel_receive(&agent->console, frame)
		       : 0;
}

static void on_opened(void *owner, bool new_session)
{
	(void)owner;
	(void)new_session;
}

static void begin(struct bare_agent *agent, struct fcvm_vmm *vmm, bool has_booted)
{
	static const struct fcvm_link_events events = { on_opened, on_frame };
	/* A copy, since a serial line has no end of file. */
	const int fds[] = { fcntl(vmm->keyboard_fd, F_DUPFD_CLOEXEC, 0), -1, -1 };

	*agent = (struct bare_agent){
		vmm,
		.has_spoken = !has_booted,
		.silence_deadline_ms = fcvm_now_ms() + SILENCE_MS,
	};
	fcvm_link_init(&agent->link, 0, &events, agent);
	fcvm_channel_init(&agent->console, &agent->link, FCVM_WORKLOAD_CHANNEL, fds);
}

int bare_agent_connect(struct bare_agent *agent, struct fcvm_vmm *vmm, bool has_booted)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return fcvm_errno();
	if (!agent->vmm)
		begin(agent, vmm, has_booted);
	fcvm_link_attach(&agent->link, ends[0]);
	return ends[1];
}

static int64_t warn_of_silence(struct bare_agent *agent)
{
	static const char warning[] =
		"fcvm-run: warning: the kernel has written nothing in 10 s; " WHY_SILENT "\n";

	if (agent->has_spoken || agent->silence_deadline_ms == FCVM_NEVER)
		return FCVM_NEVER;
	if (fcvm_now_ms() < agent->silence_deadline_ms)
		return agent->silence_deadline_ms;
	fcvm_channel_send(&agent->console, STDERR_FILENO,
			  (struct fcvm_bytes){ (const uint8_t *)warning, strlen(warning) });
	return agent->silence_deadline_ms = FCVM_NEVER;
}

int64_t bare_agent_watch(struct bare_agent *agent, struct fcvm_loop *loop)
{
	bool is_open = agent->link.peer_version > 0 && !agent->has_ended;
	int64_t deadline_ms = is_open ? warn_of_silence(agent) : FCVM_NEVER;

	if (is_open && fcvm_channel_can_send(&agent->console, STDOUT_FILENO))
		fcvm_loop_watch(loop, &agent->vmm->console.fd, POLLIN, forward_console, agent);
	if (is_open)
		fcvm_channel_watch(&agent->console, loop);
	fcvm_link_watch(&agent->link, loop);
	return deadline_ms;
}

/* Linux says "reboot: " before each reset that it means, and may make that by a triple fault. */
static void explain_end(struct bare_agent *agent, bool is_guests_doing, struct fcvm_error *why)
{
	struct fcvm_tail *console = &agent->vmm->console;
	FCVM_AUTO_LIST struct fcvm_list lines = { 0 };

	fcvm_tail_lines(console, EXAMINED_LINES, &lines);
	for (size_t i = lines.count; i-- > 0;) {
		const char *panic = strstr(lines.items[i], "Kernel panic - ");

		if (is_guests_doing && strstr(lines.items[i], "reboot: ")) {
			why->message[0] = '\0';
			return;
		}
		if (is_guests_doing && panic) {
			fcvm_error_set(why, "%s", panic);
			return;
		}
	}
	if (fcvm_vmm_saw_triple_fault(agent->vmm))
		fcvm_error_set(
			why,
			"the kernel triple-faulted: it met a fault that it had no handler "
			"for, as when it is built for another machine or has too little memory");
	else if (is_guests_doing && !agent->has_spoken)
		fcvm_error_set(why, "the kernel ended and had written nothing; " WHY_SILENT);
	else if (is_guests_doing)
		why->message[0] = '\0';
}

void bare_agent_note_end(struct bare_agent *agent)
{
	struct fcvm_exit exit = { 0 };

	if (agent->has_ended || agent->link.peer_version == 0)
		return;
	bool is_guests_doing = fcvm_vmm_kill(agent->vmm, &exit.error);

	/* One piece is all that its pipe holds. */
	forward_console(agent, POLLIN);
	explain_end(agent, is_guests_doing, &exit.error);
	exit.status = exit.error.message[0] ? FCVM_EXIT_FAILURE : 0;
	end(agent, &exit);
}

void bare_agent_finish(struct bare_agent *agent)
{
	if (!agent->vmm)
		return;
	fcvm_channel_finish(&agent->console);
	fcvm_link_finish(&agent->link);
	agent->vmm = NULL;
}
