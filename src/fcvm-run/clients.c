#include "clients.h"

#include <sys/socket.h>

#include "control/control.h"

/* More wait in the socket's backlog. */
#define MAX_CLIENTS 1024

int clients_listen(struct clients *clients, int dirfd, const char *socket_name,
		   struct fcvm_error *err)
{
	clients->dirfd = dirfd;
	clients->socket_name = socket_name;
	clients->listener = fcvm_socket_listen(dirfd, socket_name);
	return clients->listener < 0
		       ? fcvm_fail_code(err, clients->listener, "make the VM's socket")
		       : 0;
}

void clients_stop_listening(struct clients *clients)
{
	if (clients->listener >= 0)
		unlinkat(clients->dirfd, clients->socket_name, 0);
	fcvm_close(&clients->listener);
}

void client_drop(struct client *client)
{
	struct session *session = FCVM_TAKE(client->session);

	if (session) {
		session_hang_up(session);
		session_release(session);
	}
	if (client->share)
		share_release(FCVM_TAKE(client->share));
	if (client->visited)
		fcvm_channel_discard(&FCVM_TAKE(client->visited)->channel);
	client->wait = CLIENT_WAITS_FOR_NOTHING;
	fcvm_close(&client->fd);
}

static void send_last(struct client *client, uint8_t type, const struct fcvm_buffer *fields)
{
	fcvm_control_send(client->fd, type, fields, NULL);
	client_drop(client);
}

static void send_exit(struct client *client, uint8_t type, const struct fcvm_exit *exit)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_exit_encode(exit, &fields);
	send_last(client, type, &fields);
}

void client_answer(struct client *client, const struct fcvm_buffer *fields)
{
	send_last(client, FCVM_FRAME_DONE, fields);
}

void client_finish(struct client *client, const struct fcvm_exit *exit)
{
	send_exit(client, FCVM_FRAME_DONE, exit);
}

void client_fail(struct client *client, const char *message)
{
	struct fcvm_exit exit = { .status = FCVM_EXIT_FAILURE };

	fcvm_error_set(&exit.error, "%s", message);
	send_exit(client, FCVM_FRAME_FAILED, &exit);
}

size_t client_peek(struct client *client, struct fcvm_frame *ret_frame)
{
	ssize_t size = fcvm_frame_parse(fcvm_bytes_of(&client->input), ret_frame);

	if (size < 0 || client->input.length > 2 * FCVM_FRAME_MAX_PAYLOAD)
		client_drop(client);
	return client->fd < 0 ? 0 : (size_t)size;
}

static void read_client(void *object, short events)
{
	struct client *client = object;
	ssize_t count = fcvm_socket_receive(client->fd, &client->input, &client->passed);

	(void)events;
	if (count <= 0 && count != -EAGAIN)
		client_drop(client);
}

static void accept_client(void *object, short events)
{
	struct clients *clients = object;
	FCVM_AUTO_CLOSE int fd =
		fcvm_socket_accept(clients->listener, FCVM_PEER_USER, SOCK_NONBLOCK);

	(void)events;
	clients->are_out_of_descriptors = fd == -EMFILE || fd == -ENFILE;
	struct client *client = fd >= 0 ? calloc(1, sizeof(*client)) : NULL;

	if (!client)
		return;
	client->fd = fcvm_take_fd(&fd);
	client->next = clients->first;
	clients->first = client;
	clients->count++;
}

void clients_watch(struct clients *clients, struct fcvm_loop *loop)
{
	for (struct client *client = clients->first; client; client = client->next)
		fcvm_loop_watch(loop, &client->fd, POLLIN, read_client, client);
	if (clients->count < MAX_CLIENTS && !clients->are_out_of_descriptors)
		fcvm_loop_watch(loop, &clients->listener, POLLIN, accept_client, clients);
}

void clients_sweep(struct clients *clients)
{
	for (struct client **slot = &clients->first; *slot;) {
		struct client *client = *slot;

		if (client->fd >= 0) {
			slot = &client->next;
			continue;
		}
		*slot = client->next;
		clients->count--;
		clients->are_out_of_descriptors = false;
		fcvm_passed_fds_close(&client->passed);
		fcvm_buffer_free(&client->input);
		free(client);
	}
}

void clients_free(struct clients *clients)
{
	for (struct client *client = clients->first; client; client = client->next)
		client_drop(client);
	clients_sweep(clients);
}
