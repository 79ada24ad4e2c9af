#include "sessions.h"

#include <signal.h>

#include "core/pod.h"

struct session *session_open(struct sessions *sessions, const int fds[FCVM_STREAM_COUNT],
			     const struct fcvm_bytes *start)
{
	struct session *session = calloc(1, sizeof(*session));

	if (!session)
		return NULL;
	fcvm_channel_init(&session->channel, sessions->link, ++sessions->last_channel, fds);
	session->is_held = true;
	session->next = sessions->first;
	sessions->first = session;

	if (start) {
		uint64_t flags = fcvm_get_number(*start, FCVM_FIELD_FLAGS, 0);

		session->is_detached = flags & FCVM_PROCESS_DETACHED;
		session->dies_whole = flags & (FCVM_PROCESS_DIES_WHOLE | FCVM_PROCESS_IN_POD);
		session->announces_start = flags & FCVM_PROCESS_IN_POD;
		fcvm_link_send(sessions->link, &(struct fcvm_frame){ FCVM_FRAME_START, 0,
								     session->channel.id, *start });
	}
	return session;
}

struct session *session_ask(struct sessions *sessions, struct fcvm_bytes fields)
{
	struct session *session = session_open(sessions, (int[]){ -1, -1, -1 }, NULL);

	if (!session)
		return NULL;
	session->is_question = true;
	fcvm_link_send(sessions->link,
		       &(struct fcvm_frame){ FCVM_FRAME_ASK, 0, session->channel.id, fields });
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

int sessions_receive(struct sessions *sessions, const struct fcvm_frame *frame)
{
	struct session *session = sessions->first;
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
		if (session->is_question)
			fcvm_buffer_append(&session->answer, frame->payload.data,
					   MIN(frame->payload.length, FCVM_MAX_POD_ANSWER));
		fcvm_exit_decode(frame->payload, &exit);
		note_exit(session, &exit);
	}
	return 0;
}

void sessions_cut_off(struct sessions *sessions, const struct fcvm_exit *exit)
{
	for (struct session *session = sessions->first; session; session = session->next)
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

bool session_conclude(struct session *session)
{
	if (!session->has_exited || !is_written(session))
		return false;
	note_write_errors(session);
	return true;
}

void session_release(struct session *session)
{
	session->is_held = false;
}

static void free_session(struct session **slot)
{
	struct session *session = *slot;

	*slot = session->next;
	fcvm_channel_finish(&session->channel);
	fcvm_buffer_free(&session->answer);
	free(session);
}

void sessions_advance(struct sessions *sessions)
{
	for (struct session **slot = &sessions->first; *slot;) {
		if (session_conclude(*slot) && !(*slot)->is_held)
			free_session(slot);
		else
			slot = &(*slot)->next;
	}
}

void sessions_watch(struct sessions *sessions, struct fcvm_loop *loop)
{
	for (struct session *session = sessions->first; session; session = session->next)
		fcvm_channel_watch(&session->channel, loop);
}

bool sessions_all_written(const struct sessions *sessions)
{
	for (const struct session *session = sessions->first; session; session = session->next)
		if (!is_written(session))
			return false;
	return true;
}

void sessions_free(struct sessions *sessions)
{
	while (sessions->first)
		free_session(&sessions->first);
}
