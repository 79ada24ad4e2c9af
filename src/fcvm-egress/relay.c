#include "relay.h"

#include <poll.h>
#include <string.h>

/* The server must read on from what it has had, and so that must be how the request was written. */
static int skip_sent(struct relay *relay, struct fcvm_error *err)
{
	struct fcvm_buffer *sent = &relay->sent_ahead, *output = &relay->up.output;
	size_t size = MIN(sent->length, output->length);

	if (size > 0 && memcmp(sent->data, output->data, size) != 0)
		return fcvm_fail(err, -EBADMSG, "the request's first line is malformed");
	fcvm_buffer_consume(sent, size);
	fcvm_buffer_consume(output, size);
	return 0;
}

/* Call when the output is empty. */
static int convert(struct relay *relay, struct stream *stream, struct fcvm_error *err)
{
	struct fcvm_buffer *input = &stream->input, *output = &stream->output;
	int r = 0;

	if (!relay->conversation) {
		struct fcvm_buffer empty = *output;

		*output = *input;
		*input = empty;
	} else if (stream == &relay->up) {
		r = conversation_hear_guest(relay->conversation, input, output, err);
	} else {
		r = conversation_hear_server(relay->conversation, input, output, err);
	}
	return r == 0 && stream == &relay->up ? skip_sent(relay, err) : r;
}

/* Takes one step. Returns -EAGAIN if it has to wait, or has nothing left to do. */
static ssize_t advance(struct relay *relay, struct stream *stream, struct fcvm_error *err)
{
	bool is_up = stream == &relay->up;
	struct peer *from = is_up ? &relay->guest : &relay->server;
	struct peer *to = is_up ? &relay->server : &relay->guest;
	size_t unread = stream->input.length;
	ssize_t r = 0;

	if (stream->is_finished)
		return -EAGAIN;
	if (stream->output.length > 0) {
		r = peer_write(to, &stream->output);
		/* A server that has had enough of a request may have said why. */
		stream->is_finished = is_up && r < 0 && r != -EAGAIN;
		return stream->is_finished ? 0 : r;
	}
	if (unread > 0 && ((r = convert(relay, stream, err)) < 0 || stream->input.length < unread))
		return r;
	/* The next request waits for its turn. */
	if (unread > 0 && is_up)
		return -EAGAIN;
	if (stream->has_ended) {
		r = peer_finish(to, !from->was_cut);
		stream->is_finished = r == 0;
		return r;
	}
	r = peer_read(from, &stream->input);
	stream->has_ended = r == 0;
	if (stream->has_ended && !is_up && relay->conversation)
		conversation_hear_servers_end(relay->conversation, &stream->output);
	return r;
}

/* After the server's end no reply can come, so a request that waits would do so for ever. */
static bool is_over(const struct relay *relay)
{
	return relay->down.is_finished &&
	       (relay->up.is_finished || (relay->conversation && relay->up.input.length > 0));
}

/*
 * A guest that resets its connection is noticed even while nothing is wanted of it. Once it has
 * been told of the end, its own end would look the same.
 */
static int await_peers(const struct relay *relay)
{
	const struct peer *guest = &relay->guest, *server = &relay->server;
	struct pollfd sides[] = {
		{ guest->awaited || !relay->down.is_finished ? guest->fd : -1, guest->awaited },
		{ server->awaited ? server->fd : -1, server->awaited },
	};

	if (poll(sides, FCVM_COUNT(sides), -1) < 0 && errno != EINTR)
		return -ECONNRESET;
	return (sides[0].revents & (POLLERR | POLLHUP)) && !relay->down.is_finished ? -ECONNRESET
										    : 0;
}

int relay_run(struct relay *relay, struct fcvm_error *err)
{
	ssize_t r = 0;

	while (r >= 0 && !is_over(relay)) {
		relay->guest.awaited = relay->server.awaited = 0;
		ssize_t down = advance(relay, &relay->down, err);

		r = down < 0 && down != -EAGAIN ? down : advance(relay, &relay->up, err);
		if (r == -EAGAIN)
			r = down == -EAGAIN ? await_peers(relay) : 0;
	}
	if (r >= 0)
		return 0;
	return r == -EACCES || r == -EBADMSG || r == -EPROTO ? (int)r : -ECONNRESET;
}

void relay_close(struct relay *relay)
{
	peer_close(&relay->guest);
	peer_close(&relay->server);
	fcvm_buffer_free(&relay->up.input);
	fcvm_buffer_free(&relay->up.output);
	fcvm_buffer_free(&relay->down.input);
	fcvm_buffer_free(&relay->down.output);
	fcvm_buffer_free(&relay->sent_ahead);
}
