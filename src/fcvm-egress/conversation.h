/*
 * HTTP between the guest and one host. Each message is read and then written anew, so the server
 * sees just what was checked. A request waits until the one before it has been answered.
 */
#pragma once

#include "http_reader.h"
#include "websocket.h"

struct conversation {
	const char *host;
	unsigned port;
	bool is_secure; /* the server has shown its certificate, and so gets the secrets */

	/* Set if the other end is a proxy, which needs whole URLs. It is empty or a header. */
	const char *proxy_login;

	struct fcvm_list echoes; /* what no reply may hold */

	struct http_reader requests, replies;
	struct fcvm_buffer *out;
	struct mask mask;
	struct websocket websocket;

	/* About the request that was last read. */
	bool awaits_reply, is_for_head, wants_websocket, has_secret;
	bool is_replying, is_reply_final, reply_has_body, is_websocket;
};

/* Call once the first five members are set. */
void conversation_begin(struct conversation *conversation);

/* These consume what they can of `input`, and append to `out` what the other side is to get. */
int conversation_hear_guest(struct conversation *conversation, struct fcvm_buffer *input,
			    struct fcvm_buffer *out, struct fcvm_error *err);
int conversation_hear_server(struct conversation *conversation, struct fcvm_buffer *input,
			     struct fcvm_buffer *out, struct fcvm_error *err);
void conversation_hear_servers_end(struct conversation *conversation, struct fcvm_buffer *out);

/* Appends a reply of fcvm's own, after which the connection closes. */
void conversation_explain(int code, const char *why, struct fcvm_buffer *out);
void conversation_free(struct conversation *conversation);
