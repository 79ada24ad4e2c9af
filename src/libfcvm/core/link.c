#include "core/link.h"

#include <string.h>

#define MAGIC "fcvmlink"
#define READ_SIZE (64 * FCVM_KIB)
#define SERIAL_PIECE_SIZE (4 * FCVM_KIB)
#define MAX_READ_PER_TURN (256 * FCVM_KIB)
#define NO_HOLD UINT64_MAX

/* A congested sender has more than ACK_EVERY outstanding, so an acknowledgement is on its way. */
#define ACK_EVERY (128 * FCVM_KIB)
#define CONGESTED (2 * FCVM_MIB)
#define MAX_BACKLOG (64 * FCVM_MIB)

enum {
	AT_VERSION = 8,
	AT_SESSION = 16,
	AT_RECEIVED = 24
};

void fcvm_link_detach(struct fcvm_link *link)
{
	fcvm_close(&link->fd);
	link->greeting_received = 0;
	link->greeting_out.length = 0;
}

static void fail(struct fcvm_link *link, int code, const char *why)
{
	if (link->failure == 0)
		link->failure = fcvm_fail(&link->error, code, "%s", why);
	fcvm_link_detach(link);
}

static bool is_open(const struct fcvm_link *link)
{
	return link->greeting_received == FCVM_LINK_GREETING_SIZE;
}

void fcvm_link_init(struct fcvm_link *link, uint64_t session, const struct fcvm_link_events *events,
		    void *owner)
{
	*link = (struct fcvm_link){
		.events = events,
		.owner = owner,
		.is_host = session != 0,
		.session = session,
		.fd = -1,
		.hold_at = NO_HOLD,
	};
}

void fcvm_link_finish(struct fcvm_link *link)
{
	fcvm_link_detach(link);
	fcvm_buffer_free(&link->greeting_out);
	fcvm_buffer_free(&link->out);
	fcvm_buffer_free(&link->in);
}

static void greet(struct fcvm_link *link)
{
	uint8_t greeting[FCVM_LINK_GREETING_SIZE] = MAGIC;

	fcvm_store_le(greeting + AT_VERSION, 4, FCVM_LINK_VERSION);
	fcvm_store_le(greeting + AT_SESSION, 8, link->session);
	fcvm_store_le(greeting + AT_RECEIVED, 8, link->received);
	fcvm_buffer_append(&link->greeting_out, greeting, sizeof(greeting));
	link->reported = link->received;
}

void fcvm_link_regreet(struct fcvm_link *link)
{
	link->greeting_received = 0;
	if (link->is_host)
		greet(link);
}

void fcvm_link_attach(struct fcvm_link *link, int fd)
{
	fcvm_link_detach(link);
	link->fd = fd;
	fcvm_link_regreet(link);
}

void fcvm_link_hold(struct fcvm_link *link)
{
	link->hold_at = link->acked + link->out.length;
}

bool fcvm_link_is_held(const struct fcvm_link *link)
{
	return link->sent == link->hold_at;
}

bool fcvm_link_is_congested(const struct fcvm_link *link)
{
	return link->out.length > CONGESTED;
}

void fcvm_link_send(struct fcvm_link *link, const struct fcvm_frame *frame)
{
	if (link->out.length > MAX_BACKLOG) {
		fail(link, -ENOBUFS, "the other end of the link has stopped reading");
		return;
	}
	fcvm_frame_append(&link->out, frame);
	if (link->out.failed)
		fail(link, -ENOMEM, "out of memory");
}

void fcvm_link_send_fields(struct fcvm_link *link, uint8_t type, uint32_t channel,
			   struct fcvm_buffer *fields)
{
	struct fcvm_frame frame = { .type = type, .channel = channel };

	if (fields) {
		frame.payload = fcvm_bytes_of(fields);
		link->out.failed |= fields->failed;
	}
	fcvm_link_send(link, &frame);
	if (fields)
		fcvm_buffer_free(fields);
}

/* The peer has everything before `offset`. An acknowledgement resent after a greeting is stale. */
static int forget_before(struct fcvm_link *link, uint64_t offset)
{
	if (offset > link->sent)
		return -EPROTO;
	if (offset > link->acked) {
		fcvm_buffer_consume(&link->out, offset - link->acked);
		link->acked = offset;
	}
	return 0;
}

static void start_session(struct fcvm_link *link, uint64_t session)
{
	link->session = session;
	link->peer_version = 0;
	link->acked = link->sent = link->received = 0;
	link->out.length = link->in.length = 0;
}

static void accept_greeting(struct fcvm_link *link)
{
	const uint8_t *greeting = link->greeting_in;
	uint32_t version = (uint32_t)fcvm_load_le(greeting + AT_VERSION, 4);
	uint64_t session = fcvm_load_le(greeting + AT_SESSION, 8);
	uint64_t peer_received = fcvm_load_le(greeting + AT_RECEIVED, 8);

	if (memcmp(greeting, MAGIC, strlen(MAGIC)) != 0 || version == 0 ||
	    (link->is_host && session != link->session)) {
		fail(link, -EPROTO, "the other end does not speak fcvm's link protocol");
		return;
	}
	if (session != link->session)
		start_session(link, session);
	if (peer_received < link->acked || forget_before(link, peer_received) < 0) {
		fail(link, -EPROTO, "the other end of the link lost its place");
		return;
	}
	bool new_session = link->peer_version == 0;

	link->peer_version = version;
	link->sent = peer_received;
	link->hold_at = NO_HOLD;
	if (!link->is_host)
		greet(link);
	link->events->opened(link->owner, new_session);
}

static void read_greeting(struct fcvm_link *link)
{
	ssize_t count = read(link->fd, link->greeting_in + link->greeting_received,
			     FCVM_LINK_GREETING_SIZE - link->greeting_received);

	if (count < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (count <= 0) {
		fcvm_link_detach(link);
		return;
	}
	link->greeting_received += (size_t)count;
	if (is_open(link))
		accept_greeting(link);
}

static int dispatch(struct fcvm_link *link, const struct fcvm_frame *frame)
{
	if (frame->type == FCVM_FRAME_ACK)
		return forget_before(link, fcvm_get_number(frame->payload, FCVM_FIELD_OFFSET, 0));
	return link->events->frame(link->owner, frame);
}

static void acknowledge(struct fcvm_link *link)
{
	struct fcvm_buffer fields = { 0 };

	link->reported = link->received;
	fcvm_put_number(&fields, FCVM_FIELD_OFFSET, link->received);
	fcvm_link_send_fields(link, FCVM_FRAME_ACK, 0, &fields);
}

/* A serial port gives a page at a time, and a turn of the loop for each would cost far more. */
static ssize_t read_waiting(struct fcvm_link *link)
{
	ssize_t total = 0, count;

	do {
		count = fcvm_buffer_read(&link->in, link->fd, READ_SIZE);
		total += MAX(count, 0);
	} while (count >= (ssize_t)SERIAL_PIECE_SIZE && total < (ssize_t)MAX_READ_PER_TURN);
	return total > 0 && count != -ENOMEM ? total : count;
}

static void read_frames(struct fcvm_link *link)
{
	ssize_t count = read_waiting(link);

	if (count == -ENOMEM)
		fail(link, -ENOMEM, "out of memory");
	else if (count <= 0 && count != -EAGAIN)
		fcvm_link_detach(link);
	if (count <= 0)
		return;

	link->received += (uint64_t)count;
	if (link->received - link->reported >= ACK_EVERY)
		acknowledge(link);

	while (link->failure == 0) {
		struct fcvm_frame frame;
		ssize_t size = fcvm_frame_parse(fcvm_bytes_of(&link->in), &frame);

		if (size == 0)
			break;
		if (size < 0 || dispatch(link, &frame) < 0)
			fail(link, -EPROTO, "the other end of the link broke the protocol");
		else
			fcvm_buffer_consume(&link->in, (size_t)size);
	}
}

static size_t write_some(struct fcvm_link *link, const uint8_t *bytes, size_t size)
{
	ssize_t count = write(link->fd, bytes, size);

	if (count < 0 && errno != EAGAIN && errno != EINTR)
		fcvm_link_detach(link);
	return count < 0 ? 0 : (size_t)count;
}

static size_t unsent(const struct fcvm_link *link)
{
	return is_open(link) ? MIN(link->acked + link->out.length, link->hold_at) - link->sent : 0;
}

static void flush(struct fcvm_link *link)
{
	struct fcvm_buffer *greeting = &link->greeting_out;

	if (greeting->length > 0)
		fcvm_buffer_consume(greeting, write_some(link, greeting->data, greeting->length));
	for (size_t count = 1; count > 0 && greeting->length == 0 && unsent(link) > 0;
	     link->sent += count)
		count = write_some(link, link->out.data + (link->sent - link->acked), unsent(link));
}

static void on_ready(void *object, short events)
{
	struct fcvm_link *link = object;

	if (events == POLLOUT)
		return;
	if (is_open(link))
		read_frames(link);
	else
		read_greeting(link);
}

void fcvm_link_watch(struct fcvm_link *link, struct fcvm_loop *loop)
{
	if (link->fd >= 0)
		flush(link);
	bool more = link->greeting_out.length > 0 || unsent(link) > 0;

	fcvm_loop_watch(loop, &link->fd, more ? POLLIN | POLLOUT : POLLIN, on_ready, link);
}
