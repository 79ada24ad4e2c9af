#include "attachments.h"

#include "control/control.h"
static const struct fcvm_exit success;

static const char *find_obstacle_to_exec(const struct container *container,
					 struct fcvm_bytes fields)
{
	const uint64_t unfrozen = FCVM_PROCESS_IN_VM | FCVM_PROCESS_TOOL;
	uint64_t flags = fcvm_get_number(fields, FCVM_FIELD_FLAGS, 0);

	if (fcvm_get_number(fields, FCVM_FIELD_TIMEOUT_MS, 0) > 0 &&
	    container->sessions.link->peer_version < FCVM_LINK_VERSION_WITH_TIMEOUTS)
		return "its agent is from a snapshot of fcvm 0.2, and cannot end all that a "
		       "command "
		       "starts; drop --timeout, or start it from its image";
	if ((flags & FCVM_PROCESS_PRIVILEGED) && !(flags & unfrozen) &&
	    container->sessions.link->peer_version < FCVM_LINK_VERSION_WITH_PRIVILEGED_EXEC)
		return "its agent is from a snapshot of fcvm 0.2, and cannot give one command more "
		       "rights; drop --privileged, or start it from its image";
	if ((flags & FCVM_PROCESS_IN_POD) && !container->plan->spec->launch.is_pod)
		return "it is not a pod";
	if (container->is_paused && !(flags & unfrozen))
		return "it is paused; run `fcvm unpause` first";
	return NULL;
}

/* Answers the client if it returns false. */
static bool may_take_streams(struct client *client, const char *obstacle, struct fcvm_bytes fields)
{
	/* The kernel passes fewer descriptors when this process is at its limit. */
	if (client->passed.count != FCVM_STREAM_COUNT)
		obstacle = "its runner has too many open files for another exec";
	if (obstacle)
		client_fail(client, obstacle);
	else if (!(fcvm_get_number(fields, FCVM_FIELD_FLAGS, 0) & FCVM_PROCESS_STDIN))
		fcvm_close(&client->passed.fds[STDIN_FILENO]);
	return !obstacle;
}

void attachment_start_exec(struct client *client, struct container *container,
			   struct fcvm_bytes fields)
{
	if (!may_take_streams(client, find_obstacle_to_exec(container, fields), fields))
		return;
	container->is_disturbed = true;
	client->session = session_open(&container->sessions, client->passed.fds, &fields);
	if (!client->session) {
		client_fail(client, "out of memory");
		return;
	}
	client->passed.count = 0;
	client->wait = CLIENT_WAITS_FOR_SESSION;
}

void attachment_visit_workload(struct client *client, struct container *container,
			       struct fcvm_bytes fields)
{
	struct fcvm_channel *channel = &container->workload->channel;
	const char *obstacle = fcvm_channel_has_descriptors(channel)
				       ? "another command is attached to it; `fcvm logs -f` shows "
					 "its output to any number"
				       : NULL;

	if (!may_take_streams(client, obstacle, fields))
		return;
	container->is_disturbed = true;
	fcvm_channel_lend(channel, client->passed.fds);
	client->passed.count = 0;
	client->visited = container->workload;
	client->wait = CLIENT_WAITS_FOR_OUTPUT;
}

static void detach(struct client *client)
{
	struct session *session = FCVM_TAKE(client->session);

	if (session) {
		fcvm_channel_discard(&session->channel);
		session_release(session);
	}
	client_finish(client, &success);
}

static void pass_signal_on(struct client *client, struct shutdown *shutdown, int number)
{
	if (client->visited) {
		shutdown_pass_signal_on(shutdown, number);
		return;
	}
	session_note_users_signal(client->session, number);
	session_signal(client->session, number);
}

void attachment_steer(struct client *client, struct shutdown *shutdown,
		      const struct fcvm_frame *frame)
{
	if (frame->type == FCVM_FRAME_DETACH)
		detach(client);
	else if (frame->type == FCVM_FRAME_SIGNAL)
		pass_signal_on(client, shutdown, signal_in(frame->payload, 0));
	else if (frame->type == FCVM_FRAME_RESIZE)
		session_resize(client->session ?: client->visited,
			       (uint16_t)fcvm_get_number(frame->payload, FCVM_FIELD_ROWS, 0),
			       (uint16_t)fcvm_get_number(frame->payload, FCVM_FIELD_COLUMNS, 0));
}

static void finish_exec(struct client *client, const struct plan *plan)
{
	struct session *session = FCVM_TAKE(client->session);

	if (session->exit.out_of_memory && !session->lost_output)
		plan_blame_memory(plan, "the command", &session->exit.error);
	/* The descriptors go first, so that the client's readers see EOF when it exits. */
	fcvm_channel_finish(&session->channel);
	if (session->answer.length > 0)
		client_answer(client, &session->answer);
	else
		client_finish(client, &session->exit);
	session_release(session);
}

void attachment_advance(struct client *client, const struct plan *plan,
			const struct fcvm_exit *vms_exit)
{
	if (client->session && client->session->has_started && client->session->announces_start) {
		client->session->announces_start = false;
		fcvm_control_send(client->fd, FCVM_FRAME_STARTED, NULL, NULL);
	}
	if (client->session && session_conclude(client->session))
		finish_exec(client, plan);
	if (client->visited && vms_exit && session_conclude(client->visited)) {
		fcvm_channel_discard(&client->visited->channel);
		client_finish(client, vms_exit);
	}
}
