#include "control.h"

#include "attachments.h"
#include "control/control.h"
#include "plan/given_variables.h"
#include "plan/secrets.h"
#include "pod_requests.h"
#include "suspension.h"

#define ASKED_TO_END "it has been asked to end"

static const struct fcvm_exit success;

static void stop(struct control *control, struct fcvm_bytes fields)
{
	int64_t usual_signal = control->container->plan->spec->container.stop_signal;
	uint64_t timeout_ms = fcvm_get_number(fields, FCVM_FIELD_TIMEOUT_MS, UINT64_MAX);
	int number = signal_in(fields, usual_signal);

	/* This is how `fcvm kill` asks for the end, too. */
	record_note_signal(control->record, number, number != SIGKILL);
	control->shutdown->is_requested = true;
	shutdown_signal(control->shutdown, number,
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
	save.is_with_peers = fcvm_get_number(fields, FCVM_FIELD_FLAGS, 0) & FCVM_FORK_HOLDS;
	fcvm_get_texts(fields, FCVM_FIELD_DIRECTORY, &save.redirected);
	client->wait = CLIENT_WAITS_FOR_SAVE;
	if (saver_begin(control->saver, save, &err) < 0)
		client_fail(client, err.message);
}

static int check_suspendable(const struct control *control, struct fcvm_error *err)
{
	if (control->record->is_transient)
		return fcvm_fail(err, -EPERM,
				 "it is removed when it stops, so it cannot be suspended; take a "
				 "snapshot");
	if (control->container->plan->machine.is_bare)
		return fcvm_fail(err, -ENOTSUP,
				 "it is from `fcvm boot`, and its disks could change while it is "
				 "suspended; take a snapshot");
	return 0;
}

static void begin_suspension(struct control *control, struct client *client)
{
	int dirfd = control->record->dir.fd;
	struct fcvm_error err;

	int r = check_suspendable(control, &err) ?: suspension_begin(dirfd, &err);
	if (r >= 0)
		r = saver_begin(control->saver, (struct save){ SAVE_FOR_SUSPENSION, r, .hold = -1 },
				&err);
	client->wait = CLIENT_WAITS_FOR_SAVE;
	if (r < 0) {
		suspension_abandon(dirfd);
		client_fail(client, err.message);
	}
}

static void set_paused(struct control *control, bool is_paused)
{
	container_set_paused(control->container, is_paused);
	record_note_pause(control->record, is_paused);
}

static const char *find_obstacle_to_pause(const struct control *control)
{
	if (control->container->plan->machine.is_bare)
		return "it is from `fcvm boot`, and has no container to pause";
	if (control->container->plan->spec->launch.is_pod)
		return "it is a pod; have its engine pause a container";
	if (control->agent->link.peer_version < FCVM_LINK_VERSION_WITH_PAUSES)
		return "its agent is from a snapshot of fcvm 0.2, and cannot pause; suspend it, or "
		       "stop and start it";
	if (control->shutdown->is_requested)
		return ASKED_TO_END;
	return control->container->is_paused ? "it is paused already" : NULL;
}

static void pause_container(struct control *control, struct client *client)
{
	const char *obstacle = find_obstacle_to_pause(control);

	client->wait = CLIENT_WAITS_FOR_PAUSE;
	if (obstacle)
		client_fail(client, obstacle);
	else
		set_paused(control, true);
}

static void unpause_container(struct control *control, struct client *client)
{
	if (!control->container->is_paused) {
		client_fail(client, "it is not paused");
		return;
	}
	set_paused(control, false);
	client_finish(client, &success);
}

static void show_console(const struct control *control, struct client *client)
{
	FCVM_AUTO_LIST struct fcvm_list lines = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	machine_read_console(control->saver->machine, true, &lines);
	for (size_t i = 0; i < lines.count; i++)
		fcvm_buffer_printf(&text, "%s\n", lines.items[i]);
	fcvm_put_bytes(&fields, FCVM_FIELD_MESSAGE, text.data, text.length);
	client_answer(client, &fields);
}

static void follow_rename(const struct control *control, struct client *client)
{
	struct fcvm_error err;

	if (record_follow_rename(control->record, &err) < 0)
		client_fail(client, err.message);
	else
		client_finish(client, &success);
}

/* A startup snapshot would be filed under the list that the run began with. */
static void update_network(const struct control *control, struct client *client)
{
	struct fcvm_error err;
	cJSON *list = NULL;

	control->container->is_disturbed = true;
	if (network_update(control->network, &list, &err) < 0 ||
	    record_note_destinations(control->record, list, &err) < 0)
		client_fail(client, err.message);
	else
		client_finish(client, &success);
}

static bool must_wait(const struct control *control, const struct fcvm_frame *frame)
{
	enum container_state state = control->container->state;

	switch (frame->type) {
	case FCVM_FRAME_START:
	case FCVM_FRAME_ASK:
	case FCVM_FRAME_MOUNT:
	case FCVM_FRAME_SNAPSHOT:
	case FCVM_FRAME_FORK:
	case FCVM_FRAME_SUSPEND:
	case FCVM_FRAME_PAUSE:
	case FCVM_FRAME_UNPAUSE:
	case FCVM_FRAME_MEASURE:
	case FCVM_FRAME_RENAME:
	case FCVM_FRAME_UPDATE:
		return state != CONTAINER_RUNNING || control->saver->state != SAVER_IDLE;
	case FCVM_FRAME_ATTACH:
		return state == CONTAINER_STARTING;
	case FCVM_FRAME_CONSOLE:
		return saver_has_machine(control->saver);
	case FCVM_FRAME_KILL:
		return state == CONTAINER_STARTING && signal_in(frame->payload, SIGKILL) != SIGKILL;
	default:
		return false;
	}
}

static void start_exec(const struct control *control, struct client *client,
		       struct fcvm_bytes start)
{
	const cJSON *network = control->network->details;
	FCVM_AUTO_LIST struct fcvm_list assignments = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer completed = { 0 };
	struct fcvm_error err;

	if (secrets_exist(network) && secrets_give_to_exec(network, start, &completed, &err) < 0) {
		client_fail(client, err.message);
		return;
	}
	fcvm_get_texts(start, FCVM_FIELD_VARIABLE, &assignments);
	given_variables_add(control->record->config, &assignments);
	attachment_start_exec(client, control->container,
			      completed.length > 0 ? fcvm_bytes_of(&completed) : start);
}

static void serve(struct control *control, struct client *client, const struct fcvm_frame *frame)
{
	switch (frame->type) {
	case FCVM_FRAME_START:
		start_exec(control, client, frame->payload);
		break;
	case FCVM_FRAME_ATTACH:
		attachment_visit_workload(client, control->container, frame->payload);
		break;
	case FCVM_FRAME_ASK:
	case FCVM_FRAME_MOUNT:
		pod_requests_serve(client, control->container, frame);
		break;
	case FCVM_FRAME_SUSPEND:
		begin_suspension(control, client);
		break;
	case FCVM_FRAME_PAUSE:
		pause_container(control, client);
		break;
	case FCVM_FRAME_UNPAUSE:
		unpause_container(control, client);
		break;
	case FCVM_FRAME_CONSOLE:
		show_console(control, client);
		break;
	case FCVM_FRAME_SNAPSHOT:
	case FCVM_FRAME_FORK:
		begin_save(control, client, frame);
		break;
	case FCVM_FRAME_RENAME:
		follow_rename(control, client);
		break;
	case FCVM_FRAME_UPDATE:
		update_network(control, client);
		break;
	case FCVM_FRAME_THAW:
		client_finish(client, &success);
		break;
	case FCVM_FRAME_MEASURE:
		client->wait = CLIENT_WAITS_FOR_USAGE;
		agent_ask(control->agent, FCVM_FRAME_MEASURE);
		break;
	case FCVM_FRAME_KILL:
		record_note_signal(control->record, signal_in(frame->payload, SIGKILL), false);
		client_finish(client, &success);
		shutdown_signal(control->shutdown, signal_in(frame->payload, SIGKILL), FCVM_NEVER);
		break;
	case FCVM_FRAME_STOP:
		client->wait = CLIENT_WAITS_FOR_END;
		stop(control, frame->payload);
		break;
	case FCVM_FRAME_DESTROY:
		client->wait = CLIENT_WAITS_FOR_END;
		record_note_signal(control->record, SIGKILL, false);
		record_doom(control->record);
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
	if (control->container->plan->open_spec)
		client_fail(client, "it is a member of a pool, and waits to be claimed");
	else if (saver_check_progress(control->saver, &why) < 0)
		client_fail(client, why.message);
}

/* A save links to whole files. The guest and the other clients carry on while those arrive. */
static bool awaits_arrival(const struct control *control, struct client *client, uint8_t type)
{
	struct fcvm_error why;

	if (type != FCVM_FRAME_SNAPSHOT && type != FCVM_FRAME_FORK && type != FCVM_FRAME_SUSPEND)
		return false;
	int r = machine_await_arrival(control->saver->machine, &why);

	if (r < 0)
		client_fail(client, why.message);
	else if (r == 0)
		client->wait = CLIENT_WAITS_FOR_TURN;
	return r <= 0;
}

static void advance_client(struct control *control, struct client *client)
{
	struct fcvm_frame frame;

	for (size_t size; (size = client_peek(client, &frame)) > 0;
	     fcvm_buffer_consume(&client->input, size)) {
		if (attachment_exists(client)) {
			attachment_steer(client, control->shutdown, &frame);
		} else if (must_wait(control, &frame)) {
			put_off(control, client);
			return;
		} else if (awaits_arrival(control, client, frame.type)) {
			return;
		} else {
			serve(control, client, &frame);
		}
	}
	attachment_advance(client, control->container->plan, control->vms_exit);
}

static struct client *find_waiting(const struct control *control, enum client_wait wait)
{
	for (struct client *client = control->clients.first; client; client = client->next)
		if (client->wait == wait)
			return client;
	return NULL;
}

/* A signal that asks for the end must not be saved, and then end the VM when that is resumed. */
static void call_off_suspension(struct control *control)
{
	struct client *client = find_waiting(control, CLIENT_WAITS_FOR_SAVE);

	if (client && control->saver->save.purpose == SAVE_FOR_SUSPENSION &&
	    control->saver->state != SAVER_WRITING)
		client_fail(client, ASKED_TO_END);
}

/* A client that has been stopped must not keep the VM frozen. */
static void limit_hold(struct control *control)
{
	struct client *client = find_waiting(control, CLIENT_HOLDS_GUEST);

	if (client && control->shutdown->is_requested)
		client_fail(client, ASKED_TO_END);
	else if (client && control->saver->is_overdue)
		client_fail(client, "it has waited too long for the other members to be saved");
}

bool control_holds_guest(const struct control *control)
{
	return find_waiting(control, CLIENT_HOLDS_GUEST);
}

void control_advance(struct control *control)
{
	for (struct client *client = control->clients.first; client; client = client->next)
		advance_client(control, client);
	if (control->shutdown->is_requested)
		call_off_suspension(control);
	limit_hold(control);
	clients_sweep(&control->clients);
	if (!save_is_for_cache(control->saver->save.purpose) &&
	    !find_waiting(control, CLIENT_WAITS_FOR_SAVE))
		saver_abandon(control->saver);
	/* A frozen workload would not see the signal that asks it to end. */
	if (control->container->is_paused && control->shutdown->is_requested &&
	    control->container->state == CONTAINER_RUNNING)
		set_paused(control, false);
}

void control_report_save(struct control *control, const struct save_result *result)
{
	struct client *client = find_waiting(control, CLIENT_WAITS_FOR_SAVE);

	if (!client)
		return;
	if (result->code < 0) {
		client_fail(client, result->error.message);
	} else if (result->purpose == SAVE_FOR_SUSPENSION) {
		client->wait = CLIENT_WAITS_FOR_END;
	} else if (result->is_with_peers) {
		client->wait = CLIENT_HOLDS_GUEST;
		fcvm_control_send(client->fd, FCVM_FRAME_DONE, NULL, NULL);
	} else {
		client_finish(client, &success);
	}
}

void control_report_pause(struct control *control)
{
	for (struct client *client; (client = find_waiting(control, CLIENT_WAITS_FOR_PAUSE));)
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
	control->vms_exit = exit;
	for (struct client *client = control->clients.first; client; client = client->next) {
		if (client->wait == CLIENT_WAITS_FOR_END)
			client_finish(client, exit);
		else if (!attachment_exists(client))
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
	       client->wait == CLIENT_WAITS_FOR_USAGE || client->wait == CLIENT_WAITS_FOR_PAUSE ||
	       has_running_exec(client);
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
