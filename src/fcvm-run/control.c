#include "control.h"

#include <signal.h>

static const struct fcvm_exit success;

static void start_exec(struct control *control, struct client *client, struct fcvm_bytes fields)
{
	struct fcvm_passed_fds *passed = &client->passed;

	/* The kernel passes fewer descriptors when this process is at its limit. */
	if (passed->count != FCVM_STREAM_COUNT) {
		client_fail(client, "its runner has too many open files for another exec");
		return;
	}
	if (fcvm_get_number(fields, FCVM_FIELD_TIMEOUT_MS, 0) > 0 &&
	    control->agent->link.peer_version < FCVM_LINK_VERSION_WITH_TIMEOUTS) {
		client_fail(client,
			    "its agent is from a snapshot of fcvm 0.2, and cannot end all that "
			    "a command starts; drop --timeout, or start it from its image");
		return;
	}
	if (!(fcvm_get_number(fields, FCVM_FIELD_FLAGS, 0) & FCVM_PROCESS_STDIN))
		fcvm_close(&passed->fds[STDIN_FILENO]);
	control->container->is_disturbed = true;
	client->session = session_open(&control->container->sessions, passed->fds, &fields);
	if (!client->session) {
		client_fail(client, "out of memory");
		return;
	}
	passed->count = 0;
	client->wait = CLIENT_WAITS_FOR_SESSION;
}

static void finish_exec(const struct control *control, struct client *client)
{
	struct session *session = FCVM_TAKE(client->session);

	if (session->exit.out_of_memory && !session->lost_output)
		plan_blame_memory(control->container->plan, "the command", &session->exit.error);
	/* The descriptors go first, so that the client's readers see EOF when it exits. */
	fcvm_channel_finish(&session->channel);
	client_finish(client, &session->exit);
	session_release(session);
}

static void detach_exec(struct client *client)
{
	struct session *session = FCVM_TAKE(client->session);

	fcvm_channel_discard(&session->channel);
	session_release(session);
	client_finish(client, &success);
}

static int signal_in(struct fcvm_bytes fields, int64_t fallback)
{
	return (int)MIN(fcvm_get_number(fields, FCVM_FIELD_SIGNAL, (uint64_t)fallback), _NSIG);
}

static void steer_exec(struct client *client, const struct fcvm_frame *frame)
{
	struct session *session = client->session;

	if (frame->type == FCVM_FRAME_DETACH) {
		detach_exec(client);
	} else if (frame->type == FCVM_FRAME_SIGNAL) {
		session_note_users_signal(session, signal_in(frame->payload, 0));
		session_signal(session, signal_in(frame->payload, 0));
	} else if (frame->type == FCVM_FRAME_RESIZE) {
		session_resize(session,
			       (uint16_t)fcvm_get_number(frame->payload, FCVM_FIELD_ROWS, 0),
			       (uint16_t)fcvm_get_number(frame->payload, FCVM_FIELD_COLUMNS, 0));
	}
}

static void stop(struct control *control, struct fcvm_bytes fields)
{
	int64_t usual_signal = control->container->plan->spec->container.stop_signal;
	uint64_t timeout_ms = fcvm_get_number(fields, FCVM_FIELD_TIMEOUT_MS, UINT64_MAX);

	control->shutdown->is_requested = true;
	shutdown_signal(control->shutdown, signal_in(fields, usual_signal),
			timeout_ms > INT64_MAX / 2 ? FCVM_NEVER
						   : fcvm_now_ms() + (int64_t)timeout_ms);
}

static void begin_save(struct control *control, struct client *client,
		       const struct fcvm_frame *frame)
{
	bool is_fork = frame->type == FCVM_FRAME_FORK;
	struct fcvm_passed_fds *passed = &client->passed;
	struct fcvm_bytes fields = frame->payload;
	struct fcvm_error err;

	if (passed->count != (is_fork ? 2 : 1)) {
		client_fail(client, "the request named no directory");
		return;
	}
	struct save save = { is_fork ? SAVE_FOR_FORK : SAVE_FOR_SNAPSHOT, passed->fds[0],
			     .hold = is_fork ? passed->fds[1] : -1 };

	passed->count = 0;
	for (struct fcvm_field field; fcvm_next_field(&fields, &field);)
		if (field.tag == FCVM_FIELD_DIRECTORY)
			fcvm_list_add_bytes(&save.redirected, (const char *)field.value.data,
					    field.value.length);
	client->wait = CLIENT_WAITS_FOR_SAVE;
	if (saver_begin(control->saver, save, &err) < 0)
		client_fail(client, err.message);
}

static bool must_wait(const struct control *control, const struct fcvm_frame *frame)
{
	enum container_state state = control->container->state;

	switch (frame->type) {
	case FCVM_FRAME_START:
	case FCVM_FRAME_SNAPSHOT:
	case FCVM_FRAME_FORK:
	case FCVM_FRAME_MEASURE:
		return state != CONTAINER_RUNNING || control->saver->state != SAVER_IDLE;
	case FCVM_FRAME_KILL:
		return state == CONTAINER_STARTING && signal_in(frame->payload, SIGKILL) != SIGKILL;
	default:
		return false;
	}
}

static void serve(struct control *control, struct client *client, const struct fcvm_frame *frame)
{
	switch (frame->type) {
	case FCVM_FRAME_START:
		start_exec(control, client, frame->payload);
		break;
	case FCVM_FRAME_SNAPSHOT:
	case FCVM_FRAME_FORK:
		begin_save(control, client, frame);
		break;
	case FCVM_FRAME_MEASURE:
		client->wait = CLIENT_WAITS_FOR_USAGE;
		agent_ask(control->agent, FCVM_FRAME_MEASURE);
		break;
	case FCVM_FRAME_KILL:
		client_finish(client, &success);
		shutdown_signal(control->shutdown, signal_in(frame->payload, SIGKILL), FCVM_NEVER);
		break;
	case FCVM_FRAME_STOP:
		client->wait = CLIENT_WAITS_FOR_END;
		stop(control, frame->payload);
		break;
	case FCVM_FRAME_DESTROY:
		client->wait = CLIENT_WAITS_FOR_END;
		shutdown_abort(control->shutdown, SIGKILL);
		break;
	case FCVM_FRAME_WAIT:
		client->wait = CLIENT_WAITS_FOR_END;
		break;
	default:
		client_fail(client, "its runner is older than this request; start the VM again");
	}
}

static void put_off(const struct control *control, struct client *client)
{
	struct fcvm_error why;

	client->wait = CLIENT_WAITS_FOR_TURN;
	if (saver_check_progress(control->saver, &why) < 0)
		client_fail(client, why.message);
}

static void advance_client(struct control *control, struct client *client)
{
	struct fcvm_frame frame;

	for (size_t size; (size = client_peek(client, &frame)) > 0;
	     fcvm_buffer_consume(&client->input, size)) {
		if (client->session) {
			steer_exec(client, &frame);
		} else if (must_wait(control, &frame)) {
			put_off(control, client);
			return;
		} else {
			serve(control, client, &frame);
		}
	}
	if (client->session && session_conclude(client->session))
		finish_exec(control, client);
}

static struct client *find_waiting(const struct control *control, enum client_wait wait)
{
	for (struct client *client = control->clients.first; client; client = client->next)
		if (client->wait == wait)
			return client;
	return NULL;
}

void control_advance(struct control *control)
{
	for (struct client *client = control->clients.first; client; client = client->next)
		advance_client(control, client);
	clients_sweep(&control->clients);
	if (!save_is_for_cache(control->saver->save.purpose) &&
	    !find_waiting(control, CLIENT_WAITS_FOR_SAVE))
		saver_abandon(control->saver);
}

void control_report_save(struct control *control, const struct save_result *result)
{
	struct client *client = find_waiting(control, CLIENT_WAITS_FOR_SAVE);

	if (client && result->code < 0)
		client_fail(client, result->error.message);
	else if (client)
		client_finish(client, &success);
}

void control_report_usage(struct control *control, struct fcvm_bytes fields)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer copy = { 0 };

	fcvm_buffer_append(&copy, fields.data, MIN(fields.length, FCVM_KIB));
	for (struct client *client = control->clients.first; client; client = client->next)
		if (client->wait == CLIENT_WAITS_FOR_USAGE)
			client_answer(client, &copy);
}

void control_report_end(struct control *control, const struct fcvm_exit *exit)
{
	for (struct client *client = control->clients.first; client; client = client->next) {
		if (client->wait == CLIENT_WAITS_FOR_END)
			client_finish(client, exit);
		else if (!client->session)
			client_drop(client);
	}
}

static bool has_running_exec(const struct client *client)
{
	return client->session && !client->session->has_exited;
}

static bool waits_for_guest(const struct client *client)
{
	return client->wait == CLIENT_WAITS_FOR_TURN || client->wait == CLIENT_WAITS_FOR_SAVE ||
	       client->wait == CLIENT_WAITS_FOR_USAGE || has_running_exec(client);
}

bool control_waits_for_guest(const struct control *control)
{
	for (struct client *client = control->clients.first; client; client = client->next)
		if (waits_for_guest(client))
			return true;
	return false;
}

void control_report_silence(struct control *control, const char *message)
{
	for (struct client *client = control->clients.first; client; client = client->next)
		if (waits_for_guest(client))
			client_fail(client, message);
}

void control_kill_execs(struct control *control)
{
	for (struct client *client = control->clients.first; client; client = client->next)
		if (client->session)
			session_signal(client->session, SIGKILL);
}

bool control_has_running_execs(const struct control *control)
{
	for (struct client *client = control->clients.first; client; client = client->next)
		if (has_running_exec(client))
			return true;
	return false;
}
