#include "core/channel.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#define CHUNK_SIZE (64 * FCVM_KIB)

/* All that a pipe can hold by default limits, so a child that keeps writing cannot delay the end.
 */
#define DRAIN_LIMIT FCVM_MIB

/* A user's descriptor is shared with other processes, so its O_NONBLOCK is not ours to set. */
static bool write_may_block(int fd)
{
	struct stat status;

	return fd >= 0 && !(fcntl(fd, F_GETFL) & O_NONBLOCK) &&
	       !(fstat(fd, &status) == 0 && S_ISREG(status.st_mode));
}

void fcvm_channel_init(struct fcvm_channel *channel, struct fcvm_link *link, uint32_t id,
		       const int fds[FCVM_STREAM_COUNT])
{
	*channel = (struct fcvm_channel){ .link = link, .id = id };
	for (uint8_t number = 0; number < FCVM_STREAM_COUNT; number++) {
		bool is_source = (number == STDIN_FILENO) == link->is_host;

		channel->streams[number] = (struct fcvm_stream){
			.channel = channel,
			.number = number,
			.is_source = is_source,
			.fd = fds[number],
			.credit = FCVM_CHANNEL_WINDOW,
			.may_block = !is_source && write_may_block(fds[number]),
		};
	}
}

void fcvm_channel_finish(struct fcvm_channel *channel)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++) {
		fcvm_close(&channel->streams[i].fd);
		fcvm_buffer_free(&channel->streams[i].pending);
	}
}

static void send_frame(const struct fcvm_stream *stream, uint8_t type, struct fcvm_bytes payload)
{
	struct fcvm_frame frame = { type, stream->number, stream->channel->id, payload };

	if (stream->channel->link)
		fcvm_link_send(stream->channel->link, &frame);
}

static void end_source(struct fcvm_stream *source)
{
	if (!source->ended)
		send_frame(source, FCVM_FRAME_EOF, (struct fcvm_bytes){ 0 });
	source->ended = true;
}

static void close_source(struct fcvm_stream *source)
{
	end_source(source);
	fcvm_close(&source->fd);
}

static bool can_read(const struct fcvm_stream *source)
{
	if (source->fd < 0)
		return false;
	return source->ended ||
	       (source->credit > 0 && !fcvm_link_is_congested(source->channel->link));
}

/* Returns the number of bytes read. */
static size_t forward(struct fcvm_stream *source)
{
	uint8_t chunk[CHUNK_SIZE];
	size_t size = source->ended ? sizeof(chunk) : MIN(sizeof(chunk), (size_t)source->credit);
	ssize_t count = TEMP_FAILURE_RETRY(read(source->fd, chunk, size));

	if (count <= 0) {
		/* With EIO, a terminal reports that its last user has gone. */
		if (count == 0 || errno != EAGAIN)
			close_source(source);
		return 0;
	}
	if (!source->ended) {
		source->credit -= count;
		send_frame(source, FCVM_FRAME_DATA, (struct fcvm_bytes){ chunk, (size_t)count });
	}
	return (size_t)count;
}

static void read_source(void *object, short events)
{
	(void)events;
	if (can_read(object))
		forward(object);
}

static void give_credit(struct fcvm_stream *sink, size_t bytes)
{
	sink->owed += (int64_t)bytes;
	if (sink->owed < FCVM_CHANNEL_WINDOW / 2)
		return;

	uint8_t amount[4];

	fcvm_store_le(amount, sizeof(amount), (uint64_t)sink->owed);
	send_frame(sink, FCVM_FRAME_CREDIT, (struct fcvm_bytes){ amount, sizeof(amount) });
	sink->owed = 0;
}

static void refuse_more(struct fcvm_stream *sink)
{
	if (!sink->unwanted && !sink->ended)
		send_frame(sink, FCVM_FRAME_UNWANTED, (struct fcvm_bytes){ 0 });
	sink->unwanted = true;
	fcvm_close(&sink->fd);
	fcvm_buffer_free(&sink->pending);
}

static void close_sink_if_done(struct fcvm_stream *sink)
{
	if (sink->ended && sink->pending.length == 0)
		fcvm_close(&sink->fd);
}

static bool is_writable(int fd)
{
	struct pollfd polled = { .fd = fd, .events = POLLOUT };

	return poll(&polled, 1, 0) > 0;
}

static void write_sink(void *object, short events)
{
	struct fcvm_stream *sink = object;

	/* Ask each time: another sink may have filled the same pipe since the loop looked. */
	while (sink->pending.length > 0 && (!sink->may_block || is_writable(sink->fd))) {
		size_t size = MIN(sink->pending.length, sink->may_block ? PIPE_BUF : SSIZE_MAX);
		ssize_t count = TEMP_FAILURE_RETRY(write(sink->fd, sink->pending.data, size));

		if (count < 0 && errno == EAGAIN && !(events & POLLHUP))
			return;
		if (count < 0) {
			if (errno != EPIPE && errno != EAGAIN && errno != ECONNRESET)
				sink->write_error = fcvm_errno();
			refuse_more(sink);
			return;
		}
		fcvm_buffer_consume(&sink->pending, (size_t)count);
		give_credit(sink, (size_t)count);
	}
	close_sink_if_done(sink);
}

static int receive_data(struct fcvm_stream *sink, struct fcvm_bytes data)
{
	const struct fcvm_channel *channel = sink->channel;

	if (sink->ended ||
	    (int64_t)(sink->pending.length + data.length) + sink->owed > FCVM_CHANNEL_WINDOW)
		return -EPROTO;
	if (channel->observe)
		channel->observe(channel->observer, sink->number, data);
	if (sink->fd < 0)
		give_credit(sink, data.length);
	else
		fcvm_buffer_append(&sink->pending, data.data, data.length);
	return sink->pending.failed ? -ENOMEM : 0;
}

static int receive_credit(struct fcvm_stream *source, struct fcvm_bytes amount)
{
	if (amount.length != 4)
		return -EPROTO;
	source->credit += (int64_t)fcvm_load_le(amount.data, 4);
	return source->credit > FCVM_CHANNEL_WINDOW ? -EPROTO : 0;
}

bool fcvm_is_stream_frame(const struct fcvm_frame *frame)
{
	return frame->type >= FCVM_FRAME_DATA && frame->type <= FCVM_FRAME_UNWANTED;
}

int fcvm_channel_receive(struct fcvm_channel *channel, const struct fcvm_frame *frame)
{
	if (frame->stream >= FCVM_STREAM_COUNT)
		return -EPROTO;
	struct fcvm_stream *stream = &channel->streams[frame->stream];
	bool is_for_source = frame->type == FCVM_FRAME_CREDIT || frame->type == FCVM_FRAME_UNWANTED;

	if (is_for_source != stream->is_source)
		return -EPROTO;

	switch (frame->type) {
	case FCVM_FRAME_DATA:
		return receive_data(stream, frame->payload);
	case FCVM_FRAME_EOF:
		stream->ended = true;
		close_sink_if_done(stream);
		return 0;
	case FCVM_FRAME_CREDIT:
		return receive_credit(stream, frame->payload);
	default:
		close_source(stream);
		return 0;
	}
}

void fcvm_channel_watch(struct fcvm_channel *channel, struct fcvm_loop *loop)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++) {
		struct fcvm_stream *stream = &channel->streams[i];

		if (stream->is_source && can_read(stream))
			fcvm_loop_watch(loop, &stream->fd, POLLIN, read_source, stream);
		else if (stream->pending.length > 0)
			fcvm_loop_watch(loop, &stream->fd, POLLOUT, write_sink, stream);
	}
}

void fcvm_channel_drain(struct fcvm_channel *channel)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++) {
		struct fcvm_stream *stream = &channel->streams[i];

		if (!stream->is_source)
			continue;
		while (!stream->ended && can_read(stream)) {
			size_t count = forward(stream);

			stream->drained += count;
			if (count == 0 || stream->drained >= DRAIN_LIMIT)
				end_source(stream);
		}
		if (stream->fd < 0)
			end_source(stream);
	}
}

bool fcvm_channel_sources_ended(const struct fcvm_channel *channel)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
		if (channel->streams[i].is_source && !channel->streams[i].ended)
			return false;
	return true;
}

bool fcvm_channel_sources_closed(const struct fcvm_channel *channel)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
		if (channel->streams[i].is_source && channel->streams[i].fd >= 0)
			return false;
	return true;
}

bool fcvm_channel_sinks_empty(const struct fcvm_channel *channel)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
		if (channel->streams[i].pending.length > 0)
			return false;
	return true;
}

void fcvm_channel_hang_up(struct fcvm_channel *channel)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++) {
		if (channel->streams[i].is_source)
			close_source(&channel->streams[i]);
		else
			refuse_more(&channel->streams[i]);
	}
}

void fcvm_channel_discard(struct fcvm_channel *channel)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
		give_credit(&channel->streams[i], channel->streams[i].pending.length);
	fcvm_channel_finish(channel);
}

void fcvm_channel_renew(struct fcvm_channel *channel)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++) {
		struct fcvm_stream *stream = &channel->streams[i];

		stream->credit = FCVM_CHANNEL_WINDOW;
		if (stream->is_source)
			continue;
		/* What is pending came from the old host, so the new one earns no credit for it. */
		stream->owed = -(int64_t)stream->pending.length;
		/* The new host does not know that input has ended. Whatever it sends is discarded.
		 */
		stream->ended = stream->ended && stream->fd >= 0;
	}
}

void fcvm_channel_orphan(struct fcvm_channel *channel)
{
	channel->link = NULL;
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++) {
		channel->streams[i].ended = true;
		if (!channel->streams[i].is_source)
			close_sink_if_done(&channel->streams[i]);
	}
}
