/* The control socket, and the connections to it. Each carries one request and its answer. */
#pragma once

#include "control/socket.h"
#include "sessions.h"
#include "shares.h"

/* What a client's answer waits for. */
enum client_wait {
	CLIENT_WAITS_FOR_NOTHING,
	CLIENT_WAITS_FOR_TURN, /* its request cannot be served yet */
	CLIENT_WAITS_FOR_SESSION,
	CLIENT_WAITS_FOR_SAVE,
	CLIENT_HOLDS_GUEST, /* which has been saved, and stays frozen for the client */
	CLIENT_WAITS_FOR_USAGE,
	CLIENT_WAITS_FOR_PAUSE,
	CLIENT_WAITS_FOR_END,
	CLIENT_WAITS_FOR_OUTPUT, /* it is attached to the workload */
};

struct client {
	struct client *next;
	int fd; /* closed when it is done with */
	struct fcvm_buffer input;
	struct fcvm_passed_fds passed;
	enum client_wait wait;
	struct session *session; /* of its exec, which is hung up on if the client goes */
	struct session *visited; /* or the workload's, which has its streams and must not notice */
	struct share *share;	 /* that it holds */
};

struct clients {
	int dirfd, listener;
	const char *socket_name;
	struct client *first;
	size_t count;
	bool are_out_of_descriptors; /* none is accepted until one leaves */
};

#define CLIENTS_INIT                                                                               \
	{                                                                                          \
		.dirfd = -1, .listener = -1                                                        \
	}

/* `dirfd` is the VM's directory, and must stay open until the other. */
int clients_listen(struct clients *clients, int dirfd, const char *socket_name,
		   struct fcvm_error *err);
void clients_stop_listening(struct clients *clients);

void clients_watch(struct clients *clients, struct fcvm_loop *loop);

/* Returns the size of its next frame, or 0 if it has sent no whole one. */
size_t client_peek(struct client *client, struct fcvm_frame *ret_frame);

/* These answer a client, and are then done with it as the last is. */
void client_answer(struct client *client, const struct fcvm_buffer *fields);
void client_finish(struct client *client, const struct fcvm_exit *exit);
void client_fail(struct client *client, const char *message);
void client_drop(struct client *client);

/* Frees those that are done with. This is for between turns of the loop. */
void clients_sweep(struct clients *clients);
void clients_free(struct clients *clients);
