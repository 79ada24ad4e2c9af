#include "core/channel.h"

#define CHUNK_SIZE (64 * FCVM_KIB)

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
			.credit = FCVM_CHANNEL_WINDOW,
		};
		/* The host has its users' descriptors, and the agent its own. */
		fcvm_endpoint_init(&channel->streams[number].end, fds[number], !is_source,
				   link->is_host);
	}
}

void fcvm_channel_finish(struct fcvm_channel *channel)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++) {
		fcvm_endpoint_close(&channel->streams[i].end);
		fcvm_buffer_free(&channel->streams[i].pending);
	}
}

static void send_frame(const struct fcvm_stream *stream, uint8_t type, struct fcvm_bytes payload)
{
	struct fcvm_frame frame = { type, stream->number, stream->channel->id, payload };

	if (stream->channel->link)
		fcvm_link_send(stream->channel->link, &frame);
}

static void close_source(struct fcvm_stream *source)
{
	if (!source->ended)
		send_frame(source, FCVM_FRAME_EOF, (struct fcvm_bytes){ 0 });
	source->ended = true;
	fcvm_endpoint_close(&source->end);
}

static int64_t allowance_of(const struct fcvm_stream *source)
{
	return source->credit + source->channel->overdraft;
}

static bool can_read(const struct fcvm_stream *source)
{
	if (source->end.fd < 0)
		return false;
	return source->ended ||
	       (allowance_of(source) > 0 && !fcvm_link_is_congested(source->channel->link));
}

bool fcvm_channel_can_send(const struct fcvm_channel *channel, uint8_t stream)
{
	return channel->streams[stream].credit > 0 && !fcvm_link_is_congested(channel->link);
}

void fcvm_channel_send(struct fcvm_channel *channel, uint8_t stream, struct fcvm_bytes data)
{
	channel->streams[stream].credit -= (int64_t)data.length;
	send_frame(&channel->streams[stream], FCVM_FRAME_DATA, data);
}

static void read_source(void *object, short events)
{
	struct fcvm_stream *source = object;
	uint8_t chunk[CHUNK_SIZE];

	(void)events;
	if (!can_read(source))
		return;
	size_t size =
		source->ended ? sizeof(chunk) : MIN(sizeof(chunk), (size_t)allowance_of(source));
	ssize_t count = fcvm_endpoint_read(&source->end, chunk, size);

	/* With EIO, a terminal reports that its last user has gone. */
	if (count <= 0 && count != -EAGAIN && source->channel->is_lent)
		fcvm_endpoint_close(&source->end);
	else if (count <= 0 && count != -EAGAIN)
		close_source(source);
	else if (count > 0 && !source->ended)
		fcvm_channel_send(source->channel, source->number,
				  (struct fcvm_bytes){ chunk, (size_t)count });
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
	fcvm_endpoint_close(&sink->end);
	fcvm_buffer_free(&sink->pending);
}

static void discard_stream(struct fcvm_stream *stream)
{
	give_credit(stream, stream->pending.length);
	fcvm_endpoint_close(&stream->end);
	fcvm_buffer_free(&stream->pending);
}

static void close_sink_if_done(struct fcvm_stream *sink)
{
	if (sink->ended && sink->pending.length == 0)
		fcvm_endpoint_close(&sink->end);
}

static void write_sink(void *object, short events)
{
	struct fcvm_stream *sink = object;

	while (sink->pending.length > 0) {
		ssize_t count =
			fcvm_endpoint_write(&sink->end, sink->pending.data, sink->pending.length);

		if (count == -EAGAIN && !(events & POLLHUP))
			return;
		if (count < 0 && sink->channel->is_lent) {
			discard_stream(sink);
			return;
		}
		if (count < 0) {
			if (count != -EPIPE && count != -EAGAIN && count != -ECONNRESET)
				sink->write_error = (int)count;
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

	if ((int64_t)(sink->pending.length + data.length) + sink->owed >
	    FCVM_CHANNEL_WINDOW + FCVM_CHANNEL_OVERDRAFT)
		return -EPROTO;
	if (channel->observe)
		channel->observe(channel->observer, sink->number, data);
	/* A clone's host does not know if its source's had ended the input. */
	if (sink->end.fd < 0 || sink->ended) {
		give_credit(sink, data.length);
		return 0;
	}
	fcvm_buffer_append(&sink->pending, data.data, data.length);
	if (sink->pending.failed)
		return -ENOMEM;
	write_sink(sink, POLLOUT);
	return 0;
}

static int receive_credit(struct fcvm_stream *source, struct fcvm_bytes amount)
{
	if (amount.length != 4)
		return -EPROTO;
	source->credit += (int64_t)fcvm_load_le(amount.data, 4);
	return source->credit > FCVM_CHANNEL_WINDOW ? -EPROTO : 0;
}

void fcvm_channel_preload(struct fcvm_channel *channel, uint8_t stream, struct fcvm_bytes data)
{
	struct fcvm_stream *sink = &channel->streams[stream % FCVM_STREAM_COUNT];

	if (channel->observe)
		channel->observe(channel->observer, stream, data);
	if (sink->is_source || sink->end.fd < 0)
		return;
	fcvm_buffer_append(&sink->pending, data.data, data.length);
	sink->owed -= (int64_t)data.length;
	write_sink(sink, POLLOUT);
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
			fcvm_loop_watch(loop, &stream->end.fd, POLLIN, read_source, stream);
		else if (stream->pending.length > 0)
			fcvm_loop_watch(loop, &stream->end.fd, POLLOUT, write_sink, stream);
	}
}

bool fcvm_channel_sources_closed(const struct fcvm_channel *channel)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
		if (channel->streams[i].is_source && channel->streams[i].end.fd >= 0)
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
		discard_stream(&channel->streams[i]);
}

void fcvm_channel_lend(struct fcvm_channel *channel, const int fds[FCVM_STREAM_COUNT])
{
	channel->is_lent = true;
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++) {
		struct fcvm_stream *stream = &channel->streams[i];

		fcvm_endpoint_init(&stream->end, fds[i], !stream->is_source, true);
		if (stream->ended || stream->unwanted)
			fcvm_endpoint_close(&stream->end);
	}
}

bool fcvm_channel_has_descriptors(const struct fcvm_channel *channel)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
		if (channel->streams[i].end.fd >= 0)
			return true;
	return false;
}

void fcvm_channel_renew(struct fcvm_channel *channel)
{
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++) {
		channel->streams[i].credit = FCVM_CHANNEL_WINDOW;
		/* What is pending came from the old host, so the new one earns no credit for it. */
		channel->streams[i].owed = -(int64_t)channel->streams[i].pending.length;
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
