#include "connection.h"

#include <netinet/tcp.h>
#include <string.h>

#include <linux/netfilter_ipv4.h>

#include "core/clock.h"
#include "core/io.h"
#include "core/lock.h"
#include "log.h"
#include "names.h"
#include "policy.h"
#include "secrets.h"

#define HTTP_PORT 80
#define HTTPS_PORT 443

#define GREETING_LIMIT_MS 30000
#define FAREWELL_LIMIT_MS 2000

/* A fatal alert of TLS, "access denied" or "internal error". */
#define ALERT(code) "\x15\x03\x03\x00\x02\x02" code
#define ALERT_SIZE 7

struct connection *connection_new(int fd)
{
	struct connection *connection = malloc(sizeof(*connection));
	struct sockaddr_in6 aim = { 0 };
	socklen_t size = sizeof(aim);

	/* IPv6's option has the same number. */
	if (!connection || getsockname(fd, (struct sockaddr *)&aim, &size) < 0 ||
	    getsockopt(fd, aim.sin6_family == AF_INET ? IPPROTO_IP : IPPROTO_IPV6, SO_ORIGINAL_DST,
		       &aim, &size) < 0) {
		free(connection);
		close(fd);
		return NULL;
	}
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	*connection = (struct connection){ fcvm_address_of_socket((struct sockaddr *)&aim),
					   ntohs(aim.sin6_port), .relay = { { fd }, { -1 } },
					   .lock = PTHREAD_MUTEX_INITIALIZER };
	return connection;
}

static void note(const struct connection *connection, const char *verdict, const char *detail)
{
	enum greeting_kind kind = connection->greeting.kind;

	log_event("%s %s %s:%u: %s", verdict,
		  kind == GREETING_TLS	  ? "tls"
		  : kind == GREETING_HTTP ? "http"
					  : "tcp",
		  *connection->name ? connection->name
				    : fcvm_address_format(&connection->stand_in).text,
		  connection->port, detail);
}

static int check_listed(const struct connection *connection, struct fcvm_error *err)
{
	if (!policy_allows_name(connection->name, connection->port))
		return fcvm_fail(err, -EACCES, "%s is not listed",
				 policy_lists_name(connection->name) ? "its port" : "it");
	return upstream_check(&connection->upstream, connection->port, err);
}

/* The list may have changed while the server was called, so it is asked again. */
static int call_server(struct connection *connection, struct fcvm_error *err)
{
	int fd = check_listed(connection, err)
			 ?: upstream_connect(&connection->upstream, connection->name,
					     connection->port, err);
	if (fd < 0)
		return fd;
	FCVM_LOCK(&connection->lock);

	connection->relay.server.fd = fd;
	connection->is_connected = true;
	return check_listed(connection, err);
}

void connection_review(struct connection *connection)
{
	FCVM_LOCK(&connection->lock);
	struct fcvm_error why;

	if (!connection->is_connected || check_listed(connection, &why) == 0)
		return;
	peer_reset(connection->relay.server.fd);
	peer_reset(connection->relay.guest.fd);
	log_event("ended tcp %s:%u: %s", connection->name, connection->port, why.message);
	connection->is_connected = false;
}

/* A line of another protocol may lack its end until it has been answered. */
static int send_ahead(struct relay *relay)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer news = { 0 };
	size_t sent = relay->sent_ahead.length;

	fcvm_buffer_append(&news, relay->up.input.data + sent, relay->up.input.length - sent);
	fcvm_buffer_append(&relay->sent_ahead, news.data, news.length);
	return news.failed || relay->sent_ahead.failed
		       ? -ENOMEM
		       : peer_write_all(&relay->server, &news, fcvm_now_ms() + GREETING_LIMIT_MS);
}

/* A server that speaks before a whole greeting has reached it speaks neither TLS nor HTTP. */
static int hear_greeting(struct connection *connection, struct fcvm_error *err)
{
	struct greeting *greeting = &connection->greeting;
	struct relay *relay = &connection->relay;
	struct pollfd sides[] = { { relay->guest.fd, POLLIN }, { relay->server.fd, POLLIN } };
	bool has_server = relay->server.fd >= 0;
	int64_t deadline_ms = has_server ? FCVM_NEVER : fcvm_now_ms() + GREETING_LIMIT_MS;

	while (!greeting->is_complete) {
		if (poll(sides, FCVM_COUNT(sides), fcvm_ms_until(deadline_ms)) == 0)
			return fcvm_fail(err, -EACCES, "it named no server within %d seconds",
					 GREETING_LIMIT_MS / 1000);
		ssize_t size = sides[1].revents ? 0 : peer_read(&relay->guest, &relay->up.input);

		if (size == -EAGAIN)
			continue;
		if (size == 0 && has_server && greeting->kind == GREETING_TEXT)
			return 0;
		int r = size > 0 ? greeting_read(greeting, fcvm_bytes_of(&relay->up.input), err)
				 : -ECONNRESET;
		if (r < 0)
			return r;
		if (has_server && greeting->kind == GREETING_TEXT && send_ahead(relay) < 0)
			return -ECONNRESET;
	}
	return 0;
}

static bool is_for_web(const struct connection *connection)
{
	return connection->port == HTTP_PORT || connection->port == HTTPS_PORT;
}

/* Many names share a server, which serves whichever its client asks for. */
static int check_greeting(struct connection *connection, struct fcvm_error *err)
{
	const struct greeting *greeting = &connection->greeting;

	if (!*greeting->name)
		return connection->relay.server.fd >= 0 && greeting->kind != GREETING_HTTP
			       ? 0
			       : fcvm_fail(err, -EACCES, "it names no server");
	if (connection->relay.server.fd >= 0
		    ? strcmp(greeting->name, connection->name) != 0
		    : !names_is_stand_in_of(greeting->name, &connection->stand_in))
		return fcvm_fail(err, -EACCES, "it asks for %s", greeting->name);
	if (connection->relay.server.fd < 0)
		memcpy(connection->name, greeting->name, sizeof(connection->name));
	return 0;
}

/* The guest's side comes first, so that it can be told in words why the server's has failed. */
static int open_tls(struct connection *connection, struct fcvm_error *err)
{
	struct relay *relay = &connection->relay;

	int r = check_listed(connection, err)
			?: peer_accept_tls(&relay->guest, connection->name,
					   fcvm_bytes_of(&relay->up.input),
					   fcvm_now_ms() + GREETING_LIMIT_MS, err);

	fcvm_buffer_free(&relay->up.input);
	if (r == 0 && relay->server.fd < 0)
		r = call_server(connection, err);
	return r
		       ?: peer_connect_tls(&relay->server, connection->name,
					   fcvm_now_ms() + GREETING_LIMIT_MS, err);
}

static void begin_conversation(struct connection *connection)
{
	struct conversation *conversation = &connection->conversation;
	struct upstream *upstream = &connection->upstream;

	*conversation = (struct conversation){
		connection->name, connection->port, connection->relay.server.tls,
		upstream->is_proxy ? fcvm_buffer_text(&upstream->login) : NULL
	};
	fcvm_list_extend(&conversation->echoes, &upstream->echoes);
	conversation_begin(conversation);
	connection->relay.conversation = conversation;
}

/* On the web's ports only a greeting opens the way. On others the server may speak first. */
static int open_way(struct connection *connection, struct fcvm_error *err)
{
	const struct greeting *greeting = &connection->greeting;
	bool is_known = names_find(&connection->stand_in, connection->name);

	int r = is_known && !is_for_web(connection) ? call_server(connection, err) : 0;
	if (r == 0)
		r = hear_greeting(connection, err) ?: check_greeting(connection, err);
	if (r < 0)
		return r;
	if (greeting->kind == GREETING_TLS && secrets_have_host(connection->name, connection->port))
		r = open_tls(connection, err);
	else if (connection->relay.server.fd < 0)
		r = call_server(connection, err);
	if (r == 0 && connection->upstream.is_proxy && greeting->kind != GREETING_HTTP)
		return fcvm_fail(err, -EACCES, "the host's proxy takes only HTTP for this port");
	if (r == 0 && (greeting->kind == GREETING_HTTP || connection->relay.server.tls))
		begin_conversation(connection);
	return r;
}

/* Closing with a request unread would reset the connection, and the guest could lose these words.
 */
static void say_farewell(struct peer *guest, struct fcvm_buffer *words)
{
	int64_t deadline_ms = fcvm_now_ms() + FAREWELL_LIMIT_MS;

	peer_write_all(guest, words, deadline_ms);
	peer_finish(guest, true);
	while (fcvm_now_ms() < deadline_ms && fcvm_wait_fd(guest->fd, POLLIN, deadline_ms) >= 0 &&
	       recv(guest->fd, NULL, FCVM_MIB, MSG_TRUNC) > 0)
		continue;
}

static void refuse(struct connection *connection, int code, const char *why)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer words = { 0 };
	struct relay *relay = &connection->relay;
	bool has_own_tls = relay->guest.tls;
	bool speaks_http = has_own_tls ? SSL_is_init_finished(relay->guest.tls)
				       : connection->greeting.kind == GREETING_HTTP;

	note(connection, code == -EACCES || code == -EBADMSG ? "refused" : "failed", why);
	if (speaks_http && !connection->conversation.is_replying && relay->down.output.length == 0)
		conversation_explain(code, why, &words);
	else if (connection->greeting.kind == GREETING_TLS && !has_own_tls)
		fcvm_buffer_append(&words, code == -EACCES ? ALERT("\x31") : ALERT("\x50"),
				   ALERT_SIZE);
	if (words.length > 0)
		say_farewell(&relay->guest, &words);
	else
		peer_reset(relay->guest.fd);
}

void connection_serve(struct connection *connection)
{
	struct fcvm_error err;

	int r = open_way(connection, &err);

	greeting_free(&connection->greeting);
	if (r == 0) {
		note(connection, "allowed", connection->upstream.way);
		r = relay_run(&connection->relay, &err);
	}
	if (r < 0)
		peer_reset(connection->relay.server.fd);
	if (r == -ECONNRESET)
		peer_reset(connection->relay.guest.fd);
	else if (r < 0)
		refuse(connection, r, err.message);
}

void connection_free(struct connection *connection)
{
	greeting_free(&connection->greeting);
	conversation_free(&connection->conversation);
	upstream_free(&connection->upstream);
	relay_close(&connection->relay);
	free(connection);
}
