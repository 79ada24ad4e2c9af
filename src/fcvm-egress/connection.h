/* One connection of the guest to a name: judging it, and seeing it through. */
#pragma once

#include <pthread.h>

#include "greeting.h"
#include "relay.h"
#include "upstream.h"

struct connection {
	struct fcvm_address stand_in;
	unsigned port;
	char name[FCVM_MAX_HOST_LENGTH + 1]; /* empty while it is unknown */

	struct greeting greeting;
	struct upstream upstream;
	struct conversation conversation;
	struct relay relay;

	/* Once this is set, the name, the addresses and the sockets stay as they are. */
	pthread_mutex_t lock;
	bool is_connected;
};

/* Takes `fd`, which has come from the firewall. Returns NULL if it is of no use. */
struct connection *connection_new(int fd);

/* Returns when it has ended. */
void connection_serve(struct connection *connection);

/* For another thread: ends it, if the policy no longer allows it. */
void connection_review(struct connection *connection);
void connection_free(struct connection *connection);
