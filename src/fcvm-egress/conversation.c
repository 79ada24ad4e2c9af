#include "conversation.h"

#include <string.h>

#include "log.h"
#include "secrets.h"

#define MAX_FILLED_HEAD_SIZE (4 * HTTP_MAX_HEAD_SIZE)

#define SWITCHING_PROTOCOLS 101
#define FIRST_FINAL_STATUS 200
#define NO_CONTENT 204
#define NOT_MODIFIED 304

static bool is_named(const char *name, const char *wanted)
{
	return strcasecmp(name, wanted) == 0;
}

static bool names_host(const char *header, const char *host)
{
	size_t length = strcspn(header, ":");
	const char *port = header + length + (header[length] == ':');
	char name[FCVM_MAX_HOST_LENGTH + 1];

	return fcvm_normalize_host(header, length, name) && strcmp(name, host) == 0 &&
	       !port[strspn(port, "0123456789")];
}

static int check_request(const struct conversation *conversation,
			 const struct http_message *request, struct fcvm_error *err)
{
	const char *host = http_header(request, "Host"), *target = (char *)request->text.data;

	if (http_count_headers(request, "Host") != 1)
		return fcvm_fail(err, -EACCES, "the request does not name one host");
	if (!names_host(host, conversation->host))
		return fcvm_fail(err, -EACCES, "the request is for %.253s", host);
	/* The first would lead anywhere, and the second asks for the headers back. */
	if (is_named(request->method, "CONNECT") || is_named(request->method, "TRACE"))
		return fcvm_fail(err, -EACCES, "%s is not passed on", request->method);
	if (*target != '/' && (strcmp(target, "*") != 0 || conversation->proxy_login))
		return fcvm_fail(err, -EACCES, "the request's target is not a path");
	return 0;
}

/* Nothing could be checked after any other upgrade, and nothing found in what is compressed. */
static bool is_withheld(const struct conversation *conversation, const char *name)
{
	if (is_named(name, "Upgrade"))
		return !conversation->wants_websocket;
	if (is_named(name, "Proxy-Authorization"))
		return conversation->proxy_login;
	return secrets_have_host(conversation->host, 0) &&
	       (is_named(name, "Accept-Encoding") || is_named(name, "Sec-WebSocket-Extensions"));
}

static int write_request_headers(struct conversation *conversation,
				 const struct http_message *request, struct fcvm_list *used)
{
	struct fcvm_buffer *out = conversation->out;
	size_t limit = out->length + MAX_FILLED_HEAD_SIZE;
	int r = 0;

	for (size_t i = 0; i < request->names.count && r == 0; i++) {
		const char *name = request->names.items[i], *value = request->values.items[i];

		if (is_withheld(conversation, name))
			continue;
		fcvm_buffer_printf(out, "%s: ", name);
		if (conversation->is_secure && !is_named(name, "Host"))
			r = secrets_fill_in(conversation->host, conversation->port, value, limit,
					    out, used);
		else
			fcvm_buffer_append_text(out, value);
		fcvm_buffer_append_text(out, "\r\n");
	}
	if (secrets_have_host(conversation->host, 0))
		fcvm_buffer_append_text(out, "Accept-Encoding: identity\r\n");
	fcvm_buffer_printf(out, "%s\r\n", conversation->proxy_login ?: "");
	return r;
}

static int on_request(void *owner, const struct http_message *request, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list used = { 0 };
	struct conversation *conversation = owner;
	struct fcvm_buffer *out = conversation->out;

	int r = check_request(conversation, request, err);
	if (r < 0)
		return r;
	conversation->awaits_reply = true;
	conversation->is_for_head = is_named(request->method, "HEAD");
	conversation->wants_websocket =
		is_named(request->method, "GET") && http_count_headers(request, "Upgrade") == 1 &&
		is_named(http_header(request, "Upgrade"), "websocket") && !request->is_chunked &&
		is_named(http_header(request, "Content-Length") ?: "0", "0");

	fcvm_buffer_printf(out, "%s ", request->method);
	if (conversation->proxy_login)
		fcvm_buffer_printf(out, "http://%s", conversation->host);
	fcvm_buffer_printf(out, "%s HTTP/1.%u\r\n", request->text.data, request->minor_version);
	if (write_request_headers(conversation, request, &used) < 0)
		return fcvm_fail(err, -EACCES, "the request has too many placeholders");
	conversation->has_secret = used.count > 0 || used.failed;
	for (size_t i = 0; i < used.count; i++)
		log_event("allowed secret %s:%u: %s", conversation->host, conversation->port,
			  used.items[i]);
	return 0;
}

static void write_body(const struct http_message *message, struct fcvm_bytes bytes,
		       struct fcvm_buffer *out)
{
	bool is_chunk = message->is_chunked && bytes.length > 0;

	if (is_chunk)
		fcvm_buffer_printf(out, "%zx\r\n", bytes.length);
	fcvm_buffer_append(out, bytes.data, bytes.length);
	if (is_chunk)
		fcvm_buffer_append_text(out, "\r\n");
}

static void on_request_body(void *owner, const struct http_message *request,
			    struct fcvm_bytes bytes)
{
	write_body(request, bytes, ((struct conversation *)owner)->out);
}

static void write_fields(const struct http_message *message, const char *withheld,
			 struct fcvm_buffer *out)
{
	for (size_t i = 0; i < message->names.count; i++)
		if (!is_named(withheld, message->names.items[i]))
			fcvm_buffer_printf(out, "%s: %s\r\n", message->names.items[i],
					   message->values.items[i]);
	fcvm_buffer_append_text(out, "\r\n");
}

static void on_request_end(void *owner, const struct http_message *request)
{
	struct fcvm_buffer *out = ((struct conversation *)owner)->out;

	if (request->is_chunked) {
		fcvm_buffer_append_text(out, "0\r\n");
		write_fields(request, "Host", out);
	}
}

/* Ends `text`, which is a reply's first line or last chunk, with its fields. */
static void write_masked_fields(struct conversation *conversation, const struct http_message *reply,
				struct fcvm_buffer *text)
{
	write_fields(reply, "", text);
	mask_feed(&conversation->mask, fcvm_bytes_of(text), conversation->out);
	mask_flush(&conversation->mask, conversation->out);
	conversation->out->failed |= text->failed;
}

static bool is_compressed(const struct http_message *reply)
{
	for (size_t i = 0; i < reply->names.count; i++)
		if (is_named(reply->names.items[i], "Content-Encoding") &&
		    *reply->values.items[i] && !is_named(reply->values.items[i], "identity"))
			return true;
	return false;
}

static int on_reply(void *owner, const struct http_message *reply, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer head = { 0 };
	struct conversation *conversation = owner;
	bool switches = reply->status == SWITCHING_PROTOCOLS;
	bool has_body = reply->status >= FIRST_FINAL_STATUS && reply->status != NO_CONTENT &&
			reply->status != NOT_MODIFIED && !conversation->is_for_head;

	if (switches && !(conversation->awaits_reply && conversation->wants_websocket))
		return fcvm_fail(err, -EPROTO, "the server changed the protocol unasked");
	if (conversation->has_secret && (switches ? !!http_header(reply, "Sec-WebSocket-Extensions")
						  : has_body && is_compressed(reply)))
		return fcvm_fail(
			err, -EPROTO,
			"the server compressed its reply, which could hide a secret, though "
			"it was asked not to");
	conversation->is_replying = true;
	conversation->is_reply_final = reply->status >= FIRST_FINAL_STATUS;
	conversation->reply_has_body = has_body;
	conversation->is_websocket = switches;
	fcvm_buffer_printf(&head, "HTTP/1.%u %03u %s\r\n", reply->minor_version, reply->status,
			   reply->text.data);
	write_masked_fields(conversation, reply, &head);
	return !has_body;
}

static void on_reply_body(void *owner, const struct http_message *reply, struct fcvm_bytes bytes)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer shown = { 0 };
	struct conversation *conversation = owner;

	if (conversation->echoes.count > 0) {
		mask_feed(&conversation->mask, bytes, &shown);
		bytes = fcvm_bytes_of(&shown);
	}
	write_body(reply, bytes, conversation->out);
	conversation->out->failed |= shown.failed;
}

static void on_reply_end(void *owner, const struct http_message *reply)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer rest = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer last_chunk = { 0 };
	struct conversation *conversation = owner;

	mask_flush(&conversation->mask, &rest);
	write_body(reply, fcvm_bytes_of(&rest), conversation->out);
	conversation->out->failed |= rest.failed;
	if (reply->is_chunked && conversation->reply_has_body) {
		fcvm_buffer_append_text(&last_chunk, "0\r\n");
		write_masked_fields(conversation, reply, &last_chunk);
	}
	conversation->is_replying = conversation->is_websocket;
	conversation->awaits_reply &= !conversation->is_reply_final;
}

void conversation_begin(struct conversation *conversation)
{
	static const struct http_handlers for_requests = { on_request, on_request_body,
							   on_request_end };
	static const struct http_handlers for_replies = { on_reply, on_reply_body, on_reply_end };

	conversation->requests = (struct http_reader){ &for_requests, conversation };
	conversation->replies = (struct http_reader){ &for_replies, conversation, true };
	conversation->mask.texts = &conversation->echoes;
	secrets_list_echoes(conversation->host, &conversation->echoes);
}

static int check_memory(const struct conversation *conversation, struct fcvm_error *err)
{
	return conversation->out->failed || conversation->echoes.failed ? fcvm_fail_memory(err) : 0;
}

int conversation_hear_guest(struct conversation *conversation, struct fcvm_buffer *input,
			    struct fcvm_buffer *out, struct fcvm_error *err)
{
	int r = 0;

	conversation->out = out;
	if (conversation->is_websocket) {
		fcvm_buffer_append(out, input->data, input->length);
		fcvm_buffer_consume(input, input->length);
	}
	while (r == 0 && input->length > 0 &&
	       (conversation->requests.is_in_message || !conversation->awaits_reply))
		r = http_read(&conversation->requests, input, err);
	return r ?: check_memory(conversation, err);
}

int conversation_hear_server(struct conversation *conversation, struct fcvm_buffer *input,
			     struct fcvm_buffer *out, struct fcvm_error *err)
{
	int r = 0;

	conversation->out = out;
	while (r == 0 && input->length > 0 && !conversation->is_websocket)
		r = http_read(&conversation->replies, input, err);
	if (r == 0 && conversation->is_websocket)
		websocket_feed(&conversation->websocket, &conversation->mask, input, out);
	return r < 0 ? -EPROTO : check_memory(conversation, err);
}

void conversation_hear_servers_end(struct conversation *conversation, struct fcvm_buffer *out)
{
	conversation->out = out;
	http_read_end(&conversation->replies);
}

void conversation_explain(int code, const char *why, struct fcvm_buffer *out)
{
	const char *status = code == -EACCES	? "403 Forbidden"
			     : code == -EBADMSG ? "400 Bad Request"
						: "502 Bad Gateway";

	fcvm_buffer_printf(out,
			   "HTTP/1.1 %s\r\nContent-Type: text/plain\r\n"
			   "X-Content-Type-Options: nosniff\r\nConnection: close\r\n"
			   "Content-Length: %zu\r\n\r\nfcvm: %s\n",
			   status, strlen("fcvm: \n") + strlen(why), why);
}

void conversation_free(struct conversation *conversation)
{
	http_reader_free(&conversation->requests);
	http_reader_free(&conversation->replies);
	mask_free(&conversation->mask);
	websocket_free(&conversation->websocket);
	fcvm_list_free(&conversation->echoes);
}
