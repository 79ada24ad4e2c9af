/*
 * TCP connections to published ports. Bytes leave one socket only once the other has taken them,
 * so a connection needs no buffer of its own, and a slow reader slows only its writer.
 */
#include <netinet/tcp.h>
#include <sys/epoll.h>

#include "relay.h"

#define EVENTS (EPOLLIN | EPOLLOUT | EPOLLET)
#define COPIES_PER_TURN 16

enum side {
	CLIENT,
	GUEST
};

struct stream {
	struct watcher watcher;
	LIST_ENTRY(stream) siblings;
	int fds[2];
	bool has_ended[2]; /* nothing more is taken from that side */
	bool was_reset[2]; /* as a write found, after which a read would see a clean end */
	bool is_connected;
};

/*
 * Until a side is known to have ended well, closing it resets it, even if this process is killed.
 * So nobody takes a failure for the end of the data, and no socket waits for a guest that has gone.
 */
static void set_resets(int fd, bool resets)
{
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ resets, 0 }, sizeof(struct linger));
}

static void close_stream(const struct relay *relay, struct stream *stream, bool has_failed)
{
	set_resets(stream->fds[CLIENT], has_failed);
	set_resets(stream->fds[GUEST], has_failed || relay->is_ending);
	fcvm_close(&stream->fds[CLIENT]);
	fcvm_close(&stream->fds[GUEST]);
	LIST_REMOVE(stream, siblings);
	free(stream);
}

/* Returns a negative errno if the side has failed. */
static int copy_from(struct relay *relay, struct stream *stream, enum side side)
{
	int from = stream->fds[side], to = stream->fds[!side];

	for (int i = 0; i < COPIES_PER_TURN && !stream->has_ended[side]; i++) {
		ssize_t count = recv(from, relay->buffer, RELAY_BUFFER_SIZE, MSG_PEEK);

		if (count < 0)
			return errno == EAGAIN && !relay->is_ending ? 0 : fcvm_errno();
		if (count == 0 && stream->was_reset[side])
			return -ECONNRESET;
		if (count > 0 && (count = send(to, relay->buffer, (size_t)count, MSG_NOSIGNAL)) > 0)
			recv(from, relay->buffer, (size_t)count, MSG_TRUNC);
		else if (count < 0 && errno == EAGAIN)
			return 0;
		else
			stream->has_ended[side] = true;
		if (count < 0 && errno == ECONNRESET)
			stream->was_reset[!side] = true;
		if (count == 0)
			shutdown(to, SHUT_WR);
	}
	/* This asks for another turn, after the others have had theirs. */
	return stream->has_ended[side]
		       ? 0
		       : relay_watch(relay, EPOLL_CTL_MOD, from, EVENTS, &stream->watcher);
}

static void pump(struct relay *relay, struct watcher *watcher)
{
	struct stream *stream = (struct stream *)watcher;
	struct tcp_info guest = { 0 };

	if (!stream->is_connected) {
		getsockopt(stream->fds[GUEST], IPPROTO_TCP, TCP_INFO, &guest,
			   &(socklen_t){ sizeof(guest) });
		stream->is_connected = guest.tcpi_state != TCP_SYN_SENT || relay->is_ending;
		if (!stream->is_connected)
			return;
	}
	if (relay->is_ending)
		stream->has_ended[CLIENT] = true;
	int r = copy_from(relay, stream, GUEST) ?: copy_from(relay, stream, CLIENT);

	if (r < 0 || (stream->has_ended[CLIENT] && stream->has_ended[GUEST]))
		close_stream(relay, stream, r < 0 && r != -EAGAIN);
}

static void open_stream(struct relay *relay, const struct port *port, int client)
{
	struct stream *stream = malloc(sizeof(*stream));
	int r = 0;

	if (!stream) {
		close(client);
		return;
	}
	*stream = (struct stream){ { pump }, .fds = { client, relay_connect(relay, port) } };
	LIST_INSERT_HEAD(&relay->streams, stream, siblings);
	for (enum side side = CLIENT; side <= GUEST && r == 0; side++) {
		set_resets(stream->fds[side], true);
		/* The ends have decided already when to send. */
		setsockopt(stream->fds[side], IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
		r = relay_watch(relay, EPOLL_CTL_ADD, stream->fds[side], EVENTS, &stream->watcher);
	}
	if (r < 0)
		close_stream(relay, stream, true);
}

void streams_accept(struct relay *relay, struct watcher *entrance)
{
	const struct port *port = ((struct entrance *)entrance)->port;
	int client;

	while ((client = accept4(port->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0 ||
	       errno == ECONNABORTED)
		if (client >= 0)
			open_stream(relay, port, client);
}

void streams_flush(struct relay *relay)
{
	for (struct stream *stream = LIST_FIRST(&relay->streams), *next; stream; stream = next) {
		next = LIST_NEXT(stream, siblings);
		pump(relay, &stream->watcher);
	}
}
