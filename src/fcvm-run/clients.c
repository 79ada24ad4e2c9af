/* The control socket: requests from fcvm-ctl and other programs of the same user. */
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#include "control/control.h"
#include "core/clock.h"
#include "runner.h"

/* More wait in the socket's backlog. */
#define MAX_CLIENTS 1024

static void drop(struct client *client)
{
	struct session *session = FCVM_TAKE(client->session);

	if (session) {
		session->client = NULL;
		session_hang_up(session);
	}
	fcvm_close(&client->fd);
}

static void answer(struct client *client, uint8_t type, const struct fcvm_exit *exit)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_exit_encode(exit, &fields);
	fcvm_control_send(client->fd, type, &fields, NULL);
	drop(client);
}

void client_finish(struct client *client, const struct fcvm_exit *exit)
{
	answer(client, FCVM_FRAME_DONE, exit);
}

void client_fail(struct client *client, const char *message)
{
	struct fcvm_exit exit = { .status = FCVM_EXIT_FAILURE };

	fcvm_error_set(&exit.error, "%s", message);
	answer(client, FCVM_FRAME_FAILED, &exit);
}

static void start_exec(struct runner *runner, struct client *client, struct fcvm_bytes fields)
{
	struct fcvm_passed_fds *passed = &client->passed;

	/* The kernel passes fewer descriptors when this process is at its limit. */
	if (passed->count != FCVM_STREAM_COUNT) {
		client_fail(client, "its runner has too many open files for another exec");
		return;
	}
	if (fcvm_get_number(fields, FCVM_FIELD_TIMEOUT_MS, 0) > 0 &&
	    runner->link.peer_version < FCVM_LINK_VERSION_WITH_TIMEOUTS) {
		client_fail(client,
			    "its agent is from a snapshot of fcvm 0.2, and cannot end all that "
			    "a command starts; drop --timeout, or start it from its image");
		return;
	}
	if (!(fcvm_get_number(fields, FCVM_FIELD_FLAGS, 0) & FCVM_PROCESS_STDIN))
		fcvm_close(&passed->fds[STDIN_FILENO]);
	/* What it changes must not reach later runs. */
	runner->plan->cache.takes_startup = false;
	client->session = session_open(runner, passed->fds, &fields);
	if (!client->session) {
		client_fail(client, "out of memory");
		return;
	}
	passed->count = 0;
	client->session->client = client;
}

static int signal_in(struct fcvm_bytes fields, int64_t fallback)
{
	return (int)MIN(fcvm_get_number(fields, FCVM_FIELD_SIGNAL, (uint64_t)fallback), _NSIG);
}

static void detach(struct client *client)
{
	struct session *session = FCVM_TAKE(client->session);

	session->client = NULL;
	fcvm_channel_discard(&session->channel);
	client_finish(client, &(struct fcvm_exit){ 0 });
}

static void steer_session(struct client *client, const struct fcvm_frame *frame)
{
	struct session *session = client->session;

	if (frame->type == FCVM_FRAME_SIGNAL)
		session_note_users_signal(session, signal_in(frame->payload, 0));
	if (frame->type == FCVM_FRAME_DETACH)
		detach(client);
	else if (frame->type == FCVM_FRAME_SIGNAL)
		session_signal(session, signal_in(frame->payload, 0));
	else if (frame->type == FCVM_FRAME_RESIZE)
		session_resize(session,
			       (uint16_t)fcvm_get_number(frame->payload, FCVM_FIELD_ROWS, 0),
			       (uint16_t)fcvm_get_number(frame->payload, FCVM_FIELD_COLUMNS, 0));
}

static void stop(struct runner *runner, struct fcvm_bytes fields)
{
	int64_t usual_signal = fcvm_json_number(runner->plan->config, "stop_signal");
	uint64_t timeout_ms = fcvm_get_number(fields, FCVM_FIELD_TIMEOUT_MS, UINT64_MAX);

	runner->is_told_to_end = true;
	runner_stop(runner, signal_in(fields, usual_signal),
		    timeout_ms > INT64_MAX / 2 ? FCVM_NEVER : fcvm_now_ms() + (int64_t)timeout_ms);
}

static void begin_saving(struct runner *runner, struct client *client,
			 const struct fcvm_frame *frame)
{
	struct fcvm_bytes fields = frame->payload;

	client->wants_fork = frame->type == FCVM_FRAME_FORK;
	for (struct fcvm_field field; fcvm_next_field(&fields, &field);)
		if (field.tag == FCVM_FIELD_DIRECTORY)
			fcvm_list_add_bytes(&client->redirected, (const char *)field.value.data,
					    field.value.length);
	snapshot_begin(runner, client);
}

static bool must_wait(const struct runner *runner, const struct fcvm_frame *frame)
{
	switch (frame->type) {
	case FCVM_FRAME_START:
	case FCVM_FRAME_SNAPSHOT:
	case FCVM_FRAME_FORK:
	case FCVM_FRAME_MEASURE:
		return runner->phase != PHASE_RUNNING;
	case FCVM_FRAME_KILL:
		return runner->phase == PHASE_STARTING &&
		       signal_in(frame->payload, SIGKILL) != SIGKILL;
	default:
		return false;
	}
}

/* False if the request has to wait for another phase. */
static bool serve(struct runner *runner, struct client *client, const struct fcvm_frame *frame)
{
	if (client->session) {
		steer_session(client, frame);
		return true;
	}
	client->awaits_phase = must_wait(runner, frame);
	if (client->awaits_phase && snapshot_is_stuck(runner))
		client_fail(client, "its guest does not answer");
	if (client->awaits_phase)
		return false;

	switch (frame->type) {
	case FCVM_FRAME_START:
		start_exec(runner, client, frame->payload);
		break;
	case FCVM_FRAME_SNAPSHOT:
	case FCVM_FRAME_FORK:
		begin_saving(runner, client, frame);
		break;
	case FCVM_FRAME_MEASURE:
		client->awaits_usage = true;
		fcvm_link_send_fields(&runner->link, FCVM_FRAME_MEASURE, 0, NULL);
		break;
	case FCVM_FRAME_KILL:
		client_finish(client, &(struct fcvm_exit){ 0 });
		runner_stop(runner, signal_in(frame->payload, SIGKILL), FCVM_NEVER);
		break;
	case FCVM_FRAME_STOP:
		client->awaits_end = true;
		stop(runner, frame->payload);
		break;
	case FCVM_FRAME_DESTROY:
		client->awaits_end = true;
		runner_abort(runner, SIGKILL);
		break;
	case FCVM_FRAME_WAIT:
		client->awaits_end = true;
		break;
	default:
		client_fail(client, "its runner is older than this request; start the VM again");
	}
	return true;
}

static void serve_waiting_requests(struct runner *runner, struct client *client)
{
	while (client->fd >= 0) {
		struct fcvm_frame frame;
		ssize_t size = fcvm_frame_parse(fcvm_bytes_of(&client->input), &frame);

		if (size < 0 || client->input.length > 2 * FCVM_FRAME_MAX_PAYLOAD)
			drop(client);
		if (size <= 0 || client->fd < 0 || !serve(runner, client, &frame))
			return;
		fcvm_buffer_consume(&client->input, (size_t)size);
	}
}

static void free_client(struct runner *runner, struct client **slot)
{
	struct client *client = *slot;

	drop(client);
	if (runner->snapshot_client == client)
		runner->snapshot_client = NULL;
	*slot = client->next;
	runner->client_count--;
	fcvm_passed_fds_close(&client->passed);
	fcvm_buffer_free(&client->input);
	fcvm_list_free(&client->redirected);
	free(client);
}

void clients_advance(struct runner *runner)
{
	for (struct client **slot = &runner->clients; *slot;) {
		serve_waiting_requests(runner, *slot);
		if ((*slot)->fd >= 0) {
			slot = &(*slot)->next;
			continue;
		}
		free_client(runner, slot);
		runner->out_of_descriptors = false;
	}
}

static void read_client(void *object, short events)
{
	struct client *client = object;
	ssize_t count = fcvm_socket_receive(client->fd, &client->input, &client->passed);

	(void)events;
	if (count <= 0 && count != -EAGAIN)
		drop(client);
}

static void accept_client(void *object, short events)
{
	struct runner *runner = object;
	FCVM_AUTO_CLOSE int fd =
		fcvm_socket_accept(runner->home.listener, FCVM_PEER_USER, SOCK_NONBLOCK);

	(void)events;
	runner->out_of_descriptors = fd == -EMFILE || fd == -ENFILE;
	struct client *client = fd >= 0 ? calloc(1, sizeof(*client)) : NULL;

	if (!client)
		return;
	client->fd = fcvm_take_fd(&fd);
	client->next = runner->clients;
	runner->clients = client;
	runner->client_count++;
}

void clients_watch(struct runner *runner)
{
	for (struct client *client = runner->clients; client; client = client->next)
		fcvm_loop_watch(&runner->loop, &client->fd, POLLIN, read_client, client);
	if (runner->client_count < MAX_CLIENTS && !runner->out_of_descriptors)
		fcvm_loop_watch(&runner->loop, &runner->home.listener, POLLIN, accept_client,
				runner);
}

static bool waits_for_guest(const struct runner *runner, const struct client *client)
{
	return client->fd >= 0 &&
	       (client->awaits_usage || client->awaits_phase || client == runner->snapshot_client ||
		(client->session && !client->session->has_exited));
}

bool clients_wait_for_guest(const struct runner *runner)
{
	for (const struct client *client = runner->clients; client; client = client->next)
		if (waits_for_guest(runner, client))
			return true;
	return false;
}

void clients_fail_waiting(struct runner *runner, const char *message)
{
	for (struct client *client = runner->clients; client; client = client->next)
		if (waits_for_guest(runner, client))
			client_fail(client, message);
}

void clients_announce_usage(struct runner *runner, struct fcvm_bytes fields)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer copy = { 0 };

	fcvm_buffer_append(&copy, fields.data, MIN(fields.length, FCVM_KIB));
	for (struct client *client = runner->clients; client; client = client->next) {
		if (client->awaits_usage && client->fd >= 0) {
			fcvm_control_send(client->fd, FCVM_FRAME_DONE, &copy, NULL);
			drop(client);
		}
	}
}

void clients_announce_end(struct runner *runner)
{
	for (struct client *client = runner->clients; client; client = client->next) {
		if (client->awaits_end && client->fd >= 0)
			client_finish(client, &runner->exit);
		else if (!client->session)
			drop(client);
	}
}

void clients_free(struct runner *runner)
{
	while (runner->clients)
		free_client(runner, &runner->clients);
}
