/* Carrying a connection's bytes both ways, until both have ended. */
#pragma once

#include "conversation.h"
#include "peer.h"

struct stream {
	struct fcvm_buffer input, output;
	bool has_ended, is_finished; /* its source has; and its target has been told */
};

struct relay {
	struct peer guest, server;
	struct stream up, down;
	struct conversation *conversation; /* if NULL, bytes pass as they are */

	/* What the server has had of `up.input` already, while its protocol was unknown. */
	struct fcvm_buffer sent_ahead;
};

/* Fails with -ECONNRESET if either side breaks off, and otherwise as the conversation does. */
int relay_run(struct relay *relay, struct fcvm_error *err);
void relay_close(struct relay *relay);
