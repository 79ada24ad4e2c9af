/* The guest's processes, as the host sees them. */
#include <signal.h>

#include "runner.h"

struct session *session_open(struct runner *runner, const int fds[FCVM_STREAM_COUNT],
			     const struct fcvm_bytes *start)
{
	struct session *session = calloc(1, sizeof(*session));

	if (!session)
		return NULL;
	fcvm_channel_init(&session->channel, &runner->link, ++runner->last_channel, fds);
	session->next = runner->sessions;
	runner->sessions = session;

	if (start) {
		uint64_t flags = fcvm_get_number(*start, FCVM_FIELD_FLAGS, 0);

		session->is_detached = flags & FCVM_PROCESS_DETACHED;
		session->dies_whole = flags & FCVM_PROCESS_DIES_WHOLE;
		fcvm_link_send(&runner->link, &(struct fcvm_frame){ FCVM_FRAME_START, 0,
								    session->channel.id, *start });
	}
	return session;
}

static void send_to_process(struct session *session, uint8_t type, struct fcvm_buffer *fields)
{
	if (session->has_exited)
		fcvm_buffer_free(fields);
	else
		fcvm_link_send_fields(session->channel.link, type, session->channel.id, fields);
}

void session_signal(struct session *session, int number)
{
	struct fcvm_buffer fields = { 0 };

	fcvm_put_number(&fields, FCVM_FIELD_SIGNAL, (uint64_t)number);
	send_to_process(session, FCVM_FRAME_SIGNAL, &fields);
}

/* As ssh does. An older agent kills only the command itself, but hangs up on its whole group. */
void session_hang_up(struct session *session)
{
	const struct fcvm_link *link = session->channel.link;

	if (!session->dies_whole || (link && link->peer_version < FCVM_LINK_VERSION_WITH_TIMEOUTS))
		session_signal(session, SIGHUP);
	if (session->dies_whole)
		session_signal(session, SIGKILL);
	fcvm_channel_hang_up(&session->channel);
}

void session_note_users_signal(struct session *session, int number)
{
	session->users_signal = number;
	if (session->has_exited && (number == SIGINT || number == SIGTERM || number == SIGHUP))
		session->exit.status = FCVM_EXIT_SIGNALLED + number;
}

static bool is_written(const struct session *session)
{
	return fcvm_channel_sinks_empty(&session->channel) ||
	       (session->users_signal > 0 &&
		session->exit.status == FCVM_EXIT_SIGNALLED + session->users_signal);
}

void session_resize(struct session *session, uint16_t rows, uint16_t columns)
{
	struct fcvm_buffer fields = { 0 };

	fcvm_put_number(&fields, FCVM_FIELD_ROWS, rows);
	fcvm_put_number(&fields, FCVM_FIELD_COLUMNS, columns);
	send_to_process(session, FCVM_FRAME_RESIZE, &fields);
}

/* What its sinks hold is still written, but nothing more is read or sent. */
static void note_exit(struct session *session, const struct fcvm_exit *exit)
{
	session->has_exited = true;
	session->exit = *exit;
	fcvm_channel_orphan(&session->channel);
	fcvm_endpoint_close(&session->channel.streams[STDIN_FILENO].end);
}

void sessions_blame_memory(const struct runner *runner, const char *victim, struct fcvm_error *err)
{
	fcvm_error_set(err, "%s was killed for want of memory: the VM has %u MiB, and -m gives %s",
		       victim, runner->plan->machine.memory_mib,
		       plan_is_clone(runner->plan) ? "its source more" : "it more");
}

int sessions_receive(struct runner *runner, const struct fcvm_frame *frame)
{
	struct session *session = runner->sessions;
	struct fcvm_exit exit = { 0 };

	while (session && session->channel.id != frame->channel)
		session = session->next;
	if (!session || session->has_exited)
		return 0;
	if (fcvm_is_stream_frame(frame))
		return fcvm_channel_receive(&session->channel, frame);

	if (frame->type == FCVM_FRAME_STARTED) {
		session->has_started = true;
		if (session->is_detached)
			note_exit(session, &exit);
	} else if (frame->type == FCVM_FRAME_EXIT) {
		fcvm_exit_decode(frame->payload, &exit);
		if (exit.out_of_memory && session != runner->primary)
			sessions_blame_memory(runner, "the command", &exit.error);
		note_exit(session, &exit);
	}
	return 0;
}

bool sessions_all_exited(const struct runner *runner)
{
	for (const struct session *session = runner->sessions; session; session = session->next)
		if (session->client && !session->has_exited)
			return false;
	return true;
}

void sessions_cut_off(struct runner *runner, const struct fcvm_exit *exit)
{
	for (struct session *session = runner->sessions; session; session = session->next)
		if (!session->has_exited)
			note_exit(session, exit);
}

/* Output that was lost to a full disk must not pass for success. */
static void note_write_errors(struct session *session)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++) {
		int code = session->channel.streams[i].write_error;

		if (code < 0) {
			session->lost_output = true;
			session->exit.status = FCVM_EXIT_FAILURE;
			fcvm_error_set_code(&session->exit.error, code,
					    "write the command's output");
		}
	}
}

static void free_session(struct session **slot)
{
	struct session *session = *slot;

	*slot = session->next;
	fcvm_channel_finish(&session->channel);
	free(session);
}

void sessions_advance(struct runner *runner)
{
	for (struct session **slot = &runner->sessions; *slot;) {
		struct session *session = *slot;
		bool is_complete = session->has_exited && is_written(session);

		if (is_complete)
			note_write_errors(session);
		if (!is_complete || session == runner->workload || session == runner->primary ||
		    session == runner->hook) {
			slot = &session->next;
			continue;
		}
		/* The descriptors go first, so that the client's readers see EOF when it exits. */
		fcvm_channel_finish(&session->channel);
		if (session->client)
			client_finish(session->client, &session->exit);
		free_session(slot);
	}
}

void sessions_watch(struct runner *runner)
{
	for (struct session *session = runner->sessions; session; session = session->next)
		fcvm_channel_watch(&session->channel, &runner->loop);
}

bool sessions_all_written(const struct runner *runner)
{
	for (const struct session *session = runner->sessions; session; session = session->next)
		if (!is_written(session))
			return false;
	return true;
}

void sessions_free(struct runner *runner)
{
	while (runner->sessions)
		free_session(&runner->sessions);
}
