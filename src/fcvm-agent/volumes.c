#include "volumes.h"

#include <fcntl.h>
#include <stdio.h>

#include "boot.h"
#include "container.h"
#include "core/channel.h"
#include "core/io.h"
#include "core/relay.h"
#include "mounter.h"

#define CONNECTIONS "/sys/fs/fuse/connections"

#define REPLIES STDIN_FILENO
#define REQUESTS STDOUT_FILENO

struct volume {
	struct fcvm_relay relay;
	struct fcvm_channel channel;
	bool has_failed;
};

static struct mount *mounts[FCVM_MAX_MOUNTS];
static struct volume *volumes[FCVM_MAX_MOUNTS]; /* NULL for other kinds of mount */
static size_t mount_count;

static struct fcvm_errands errands = { .fd = -1 };
static unsigned trace_rate;
static bool has_helper, is_attaching, is_held;

/* The first from `*index` on that is mounted and working, or NULL. Moves `*index` past it. */
static struct volume *next_live(size_t *index)
{
	while (*index < mount_count) {
		struct volume *volume = volumes[(*index)++];

		if (volume && volume->relay.device >= 0 && !volume->has_failed)
			return volume;
	}
	return NULL;
}

/* From here on the kernel fails its requests, those that are waiting too. */
static void cut_off(struct volume *volume)
{
	struct fcvm_error ignored;
	char path[64];

	volume->has_failed = true;
	snprintf(path, sizeof(path), CONNECTIONS "/%u/abort", volume->relay.connection);
	mount_new("fusectl", CONNECTIONS, "fusectl", HARDENED, NULL, &ignored);
	fcvm_write_setting(AT_FDCWD, path, "1");
}

static void give_replies(void *object, uint8_t stream, struct fcvm_bytes bytes)
{
	struct volume *volume = object;

	(void)stream;
	if (!volume->has_failed && fcvm_relay_give(&volume->relay, bytes) < 0)
		cut_off(volume);
}

static void open_channel(struct volume *volume, struct fcvm_link *link, uint32_t id)
{
	fcvm_channel_init(&volume->channel, link, id, (int[]){ -1, -1, -1 });
	volume->channel.observe = give_replies;
	volume->channel.observer = volume;
}

static int add_mount(struct fcvm_link *link, const struct fcvm_frame *frame)
{
	if (frame->channel != FCVM_FIRST_MOUNT_CHANNEL + mount_count ||
	    mount_count == FCVM_MAX_MOUNTS)
		return -EPROTO;
	struct mount *mount = mounts[mount_count] = malloc(sizeof(*mount));

	if (!mount)
		return -ENOMEM;
	fcvm_mount_order_decode(frame->payload, &mount->order);
	mount->tree = mount->device = -1;
	if (mount->order.kind == FCVM_ORDER_VOLUME) {
		struct volume *volume = volumes[mount_count] = calloc(1, sizeof(*volume));

		if (!volume)
			return -ENOMEM;
		volume->relay = (struct fcvm_relay){ -1, -1, &errands, .has_resumed = true,
						     .trace_rate = trace_rate };
		open_channel(volume, link, frame->channel);
	}
	mount_count++;
	return 0;
}

int volumes_receive(struct fcvm_link *link, const struct fcvm_frame *frame)
{
	size_t index = frame->channel - FCVM_FIRST_MOUNT_CHANNEL;

	if (frame->type == FCVM_FRAME_MOUNT)
		return add_mount(link, frame);
	if (index >= mount_count || !volumes[index] || !fcvm_is_stream_frame(frame))
		return 0;
	return fcvm_channel_receive(&volumes[index]->channel, frame);
}

bool volumes_exist(void)
{
	return mount_count > 0;
}

void volumes_trace(unsigned rate)
{
	struct volume *volume;

	trace_rate = rate;
	for (size_t i = 0; (volume = next_live(&i));)
		volume->relay.trace_rate = rate;
}

int volumes_attach(bool is_privileged, struct fcvm_error *err)
{
	for (size_t i = 0; i < mount_count; i++) {
		int r = volumes[i] ? mount_make_volume(mounts[i], is_privileged, err) : 0;
		if (r < 0)
			return r;
		if (volumes[i]) {
			volumes[i]->relay.device = mounts[i]->device;
			volumes[i]->relay.mount = mounts[i]->tree;
			fcvm_relay_identify(&volumes[i]->relay, mounts[i]->tree, "");
		}
	}
	int r = mounter_start(mounts, mount_count, is_privileged, &errands, err);

	has_helper = is_attaching = r == 0;
	return r;
}

static void send_requests(struct volume *volume)
{
	struct fcvm_buffer *requests = &volume->relay.requests;

	if (requests->length > 0)
		fcvm_channel_send(&volume->channel, REQUESTS, fcvm_bytes_of(requests));
	fcvm_buffer_consume(requests, requests->length);
}

/* True if the kernel has no more. */
static bool take_all(struct volume *volume)
{
	int r = 0;

	while (r == 0 && fcvm_channel_can_send(&volume->channel, REQUESTS)) {
		r = fcvm_relay_take(&volume->relay);
		send_requests(volume);
	}
	if (r < 0 && r != -EAGAIN)
		cut_off(volume);
	return r < 0;
}

static void take_requests(void *volume, short events)
{
	(void)events;
	if (!is_held)
		take_all(volume);
}

int volumes_watch(struct fcvm_loop *loop, struct fcvm_error *err)
{
	struct volume *volume;

	if (has_helper && errands.fd < 0)
		return fcvm_fail(err, -EPIPE, "the helper for mounts has ended");
	if (is_attaching && errands.has_reported) {
		is_attaching = false;
		container_release(errands.report.message);
	}
	fcvm_errands_watch(&errands, loop);
	for (size_t i = 0; (volume = next_live(&i));) {
		if (volume->channel.streams[REPLIES].ended) {
			cut_off(volume);
			continue;
		}
		send_requests(volume);
		if (!is_held && fcvm_channel_can_send(&volume->channel, REQUESTS))
			fcvm_loop_watch(loop, &volume->relay.device, POLLIN, take_requests, volume);
	}
	return 0;
}

void volumes_flush(bool is_for_snapshot)
{
	if (has_helper)
		fcvm_errands_add(&errands,
				 (struct fcvm_errand){ is_for_snapshot ? MOUNTER_PRUNE_ALL
								       : MOUNTER_FINISH_ALL });
}

bool volumes_are_drained(void)
{
	bool are_drained = true;
	struct volume *volume;

	if (!fcvm_errands_are_done(&errands))
		return false;
	for (size_t i = 0; (volume = next_live(&i));) {
		if (!take_all(volume) || !fcvm_relay_is_drained(&volume->relay))
			are_drained &= volume->has_failed || volume->channel.streams[REPLIES].ended;
		send_requests(volume);
	}
	return are_drained;
}

void volumes_hold(bool holds)
{
	is_held = holds;
}

void volumes_change_host(void)
{
	struct volume *volume;

	for (size_t i = 0; (volume = next_live(&i));) {
		open_channel(volume, volume->channel.link, volume->channel.id);
		fcvm_relay_change_server(&volume->relay);
	}
	is_held = false;
}

bool volumes_have_resumed(void)
{
	struct volume *volume;

	for (size_t i = 0; (volume = next_live(&i));)
		if (!volume->relay.has_resumed && !volume->channel.streams[REPLIES].ended)
			return false;
	return is_attaching || fcvm_errands_are_done(&errands);
}
