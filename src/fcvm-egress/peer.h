/* One side of a connection: a socket that does not block, with or without TLS. */
#pragma once

#include <openssl/ssl.h>

#include "core/error.h"
#include "core/frame.h"

struct peer {
	int fd;
	SSL *tls;
	short awaited; /* what poll(2) must report before a call that gave -EAGAIN can go on */
	bool was_cut;  /* its TLS has ended without saying so */
};

/* Ends the guest's TLS here, as `name`. `greeting` is what has been read of it already. */
int peer_accept_tls(struct peer *guest, const char *name, struct fcvm_bytes greeting,
		    int64_t deadline_ms, struct fcvm_error *err);

/* Fails unless the host's authorities vouch for the server as `name`. */
int peer_connect_tls(struct peer *server, const char *name, int64_t deadline_ms,
		     struct fcvm_error *err);

/* Appends to `input`. Returns 0 at the end. */
ssize_t peer_read(struct peer *peer, struct fcvm_buffer *input);

/* Consumes what it could write of `output`. */
ssize_t peer_write(struct peer *peer, struct fcvm_buffer *output);
int peer_write_all(struct peer *peer, struct fcvm_buffer *output, int64_t deadline_ms);

/* Says that no more will be written. Unless that `is_whole`, TLS does not vouch for the end. */
int peer_finish(struct peer *peer, bool is_whole);

/* Any thread may call this. Both the peer and whoever uses the socket see an error. */
void peer_reset(int fd);
void peer_close(struct peer *peer);
