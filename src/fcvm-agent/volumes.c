#include "volumes.h"

#include <fcntl.h>
#include <stdio.h>

#include "boot.h"
#include "core/channel.h"
#include "core/io.h"
#include "core/relay.h"

#define CONNECTIONS "/sys/fs/fuse/connections"

#define REPLIES STDIN_FILENO
#define REQUESTS STDOUT_FILENO

struct volume {
	const struct volumes *set;
	struct fcvm_relay relay;
	struct fcvm_channel channel;
	bool has_failed;
};

/* The first from `*index` on that is mounted and working, or NULL. Moves `*index` past it. */
static struct volume *next_live(const struct volumes *volumes, size_t *index)
{
	while (*index < volumes->count) {
		struct volume *volume = volumes->served[(*index)++];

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

static int add_mount(struct volumes *volumes, struct fcvm_link *link,
		     const struct fcvm_frame *frame)
{
	if (frame->channel != FCVM_FIRST_MOUNT_CHANNEL + volumes->count ||
	    volumes->count == FCVM_MAX_MOUNTS)
		return -EPROTO;
	struct mount *mount = volumes->mounts[volumes->count] = calloc(1, sizeof(*mount));

	if (!mount)
		return -ENOMEM;
	fcvm_mount_order_decode(frame->payload, &mount->order);
	mount->tree = mount->device = -1;
	if (mount->order.kind == FCVM_ORDER_VOLUME) {
		struct volume *volume = volumes->served[volumes->count] =
			calloc(1, sizeof(*volume));

		if (!volume)
			return -ENOMEM;
		volume->set = volumes;
		volume->relay = (struct fcvm_relay){ -1, -1, &volumes->tasks, .has_resumed = true,
						     .trace_rate = volumes->trace_rate };
		open_channel(volume, link, frame->channel);
	}
	volumes->count++;
	return 0;
}

int volumes_receive(struct volumes *volumes, struct fcvm_link *link, const struct fcvm_frame *frame)
{
	size_t index = frame->channel - FCVM_FIRST_MOUNT_CHANNEL;

	if (frame->type == FCVM_FRAME_MOUNT)
		return add_mount(volumes, link, frame);
	if (index >= volumes->count || !volumes->served[index] || !fcvm_is_stream_frame(frame))
		return 0;
	return fcvm_channel_receive(&volumes->served[index]->channel, frame);
}

void volumes_trace(struct volumes *volumes, unsigned rate)
{
	struct volume *volume;

	volumes->trace_rate = rate;
	for (size_t i = 0; (volume = next_live(volumes, &i));)
		volume->relay.trace_rate = rate;
}

int volumes_attach(struct volumes *volumes, struct fcvm_error *err)
{
	bool is_privileged = volumes->workload->process.flags & FCVM_PROCESS_PRIVILEGED;

	if (volumes->count == 0) {
		workload_release(volumes->workload, "");
		return 0;
	}
	for (size_t i = 0; i < volumes->count; i++) {
		int r = volumes->served[i]
				? mount_make_volume(volumes->mounts[i], is_privileged, err)
				: 0;
		if (r < 0)
			return r;
		if (volumes->served[i]) {
			volumes->served[i]->relay.device = volumes->mounts[i]->device;
			volumes->served[i]->relay.mount = volumes->mounts[i]->tree;
			fcvm_relay_identify(&volumes->served[i]->relay, volumes->mounts[i]->tree,
					    "");
		}
	}
	int r = mounter_start(volumes->mounts, volumes->count, volumes->workload, &volumes->tasks,
			      err);

	volumes->has_helper = volumes->are_attaching = r == 0;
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

static void take_requests(void *object, short events)
{
	struct volume *volume = object;

	(void)events;
	if (!volume->set->are_held)
		take_all(volume);
}

int volumes_watch(struct volumes *volumes, struct fcvm_loop *loop, struct fcvm_error *err)
{
	struct volume *volume;

	if (volumes->has_helper && volumes->tasks.fd < 0)
		return fcvm_fail(err, -EPIPE, "the helper for mounts has ended");
	if (volumes->are_attaching && volumes->tasks.has_reported) {
		volumes->are_attaching = false;
		workload_release(volumes->workload, volumes->tasks.report.message);
	}
	fcvm_mount_tasks_watch(&volumes->tasks, loop);
	for (size_t i = 0; (volume = next_live(volumes, &i));) {
		if (volume->channel.streams[REPLIES].ended) {
			cut_off(volume);
			continue;
		}
		send_requests(volume);
		if (!volumes->are_held && fcvm_channel_can_send(&volume->channel, REQUESTS))
			fcvm_loop_watch(loop, &volume->relay.device, POLLIN, take_requests, volume);
	}
	return 0;
}

void volumes_flush(struct volumes *volumes, bool is_for_snapshot)
{
	if (volumes->has_helper)
		fcvm_mount_tasks_add(&volumes->tasks,
				     (struct fcvm_mount_task){ is_for_snapshot
								       ? MOUNTER_PRUNE_ALL
								       : MOUNTER_FINISH_ALL });
}

bool volumes_are_drained(struct volumes *volumes)
{
	bool are_drained = true;
	struct volume *volume;

	if (!fcvm_mount_tasks_are_done(&volumes->tasks))
		return false;
	for (size_t i = 0; (volume = next_live(volumes, &i));) {
		if (!take_all(volume) || !fcvm_relay_is_drained(&volume->relay))
			are_drained &= volume->has_failed || volume->channel.streams[REPLIES].ended;
		send_requests(volume);
	}
	return are_drained;
}

void volumes_change_host(struct volumes *volumes)
{
	struct volume *volume;

	for (size_t i = 0; (volume = next_live(volumes, &i));) {
		open_channel(volume, volume->channel.link, volume->channel.id);
		fcvm_relay_change_server(&volume->relay);
	}
	volumes->are_held = false;
}

bool volumes_have_resumed(const struct volumes *volumes)
{
	struct volume *volume;

	for (size_t i = 0; (volume = next_live(volumes, &i));)
		if (!volume->relay.has_resumed && !volume->channel.streams[REPLIES].ended)
			return false;
	return volumes->are_attaching || fcvm_mount_tasks_are_done(&volumes->tasks);
}
