#include "pod_requests.h"

#include "control/control.h"

/* The client holds the share until it hangs up. */
static void add_share(struct client *client, struct container *container, struct fcvm_bytes order)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	int none = -1, *stream = client->passed.count == 1 ? &client->passed.fds[0] : &none;
	bool is_served = fcvm_get_number(order, FCVM_FIELD_KIND, 0) == FCVM_ORDER_VOLUME;

	if (is_served && *stream < 0) {
		client_fail(client, "its runner has too many open files for another mount");
		return;
	}
	client->share = client->share ?: shares_hold(&container->shares, order, stream);
	if (!client->share) {
		client_fail(client, "out of memory");
		return;
	}
	fcvm_put_number(&fields, FCVM_FIELD_SHARE, client->share->channel.id);
	fcvm_put_number(&fields, FCVM_FIELD_TAKES_REQUESTS, is_served && *stream < 0);
	fcvm_passed_fds_close(&client->passed);
	fcvm_control_send(client->fd, FCVM_FRAME_DONE, &fields, NULL);
}

static void pass_question_on(struct client *client, struct container *container,
			     struct fcvm_bytes fields)
{
	client->session = session_ask(&container->sessions, fields);
	client->wait = CLIENT_WAITS_FOR_SESSION;
	if (!client->session)
		client_fail(client, "out of memory");
}

void pod_requests_serve(struct client *client, struct container *container,
			const struct fcvm_frame *frame)
{
	if (!container->plan->spec->launch.is_pod)
		client_fail(client, "it is not a pod");
	else if (frame->type == FCVM_FRAME_MOUNT)
		add_share(client, container, frame->payload);
	else
		pass_question_on(client, container, frame->payload);
}
