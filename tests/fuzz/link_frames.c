/* What a guest sends, against the host's end of the link with one channel on it. */
#include <fcntl.h>
#include <sys/socket.h>

#include "core/channel.h"
#include "core/mount_order.h"
#include "core/process.h"
#include "fuzz.h"

#define SESSION 1

static void on_opened(void *channel, bool new_session)
{
	(void)channel, (void)new_session;
}

static int on_frame(void *channel, const struct fcvm_frame *frame)
{
	FCVM_AUTO_PROCESS struct fcvm_process process = { 0 };
	struct fcvm_mount_order order;
	struct fcvm_exit exit;

	if (fcvm_is_stream_frame(frame))
		return fcvm_channel_receive(channel, frame);
	fcvm_exit_decode(frame->payload, &exit);
	require(exit.status >= 0 && exit.status <= 255);
	fcvm_process_decode(frame->payload, &process);
	fcvm_mount_order_decode(frame->payload, &order);
	return 0;
}

static void take_turn(struct fcvm_link *link, struct fcvm_channel *channel, struct fcvm_loop *loop)
{
	fcvm_channel_watch(channel, loop);
	fcvm_link_watch(link, loop);
	require(fcvm_loop_turn(loop, 0) == 0);
	for (size_t i = 0; i < FCVM_STREAM_COUNT; i++)
		require(channel->streams[i].pending.length <=
			FCVM_CHANNEL_WINDOW + FCVM_CHANNEL_OVERDRAFT);
}

static int connect_to(struct fcvm_link *link)
{
	int ends[2];

	require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	fcvm_link_attach(link, ends[0]);
	return ends[1];
}

/* A byte gives the length of each piece that arrives. Zero is a new connection. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct fcvm_link_events events = { on_opened, on_frame };
	FCVM_CLEANUP(fcvm_loop_free) struct fcvm_loop loop = { 0 };
	struct fcvm_channel channel;
	struct fcvm_link link;

	fcvm_link_init(&link, SESSION, &events, &channel);
	fcvm_channel_init(&channel, &link, 1,
			  (int[]){ file_of(data, size), open("/dev/null", O_WRONLY), -1 });
	FCVM_AUTO_CLOSE int guest = connect_to(&link);

	for (size_t length; size > 0 && link.failure == 0; data += 1 + length, size -= 1 + length) {
		length = MIN(data[0], size - 1);
		if (length == 0) {
			close(guest);
			guest = connect_to(&link);
		}
		send(guest, data + 1, length, MSG_NOSIGNAL);
		take_turn(&link, &channel, &loop);
		take_turn(&link, &channel, &loop);
	}
	fcvm_channel_finish(&channel);
	fcvm_link_finish(&link);
	return 0;
}
