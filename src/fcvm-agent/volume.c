#include "volume.h"

#include <fcntl.h>
#include <stdio.h>

#include "boot.h"
#include "core/io.h"
#include "replayer.h"

#define CONNECTIONS "/sys/fs/fuse/connections"

#define REPLIES STDIN_FILENO
#define REQUESTS STDOUT_FILENO

void volume_init(struct volume *volume, struct fcvm_mount_tasks *tasks, const bool *is_held)
{
	*volume = (struct volume){
		{ -1, -1, tasks, &volume->changes, FCVM_FUSE_HEEDS_EXPIRY | FCVM_FUSE_REPLAYS,
		  .has_resumed = true },
		.changes.fd = -1,
		.replayers_end = -1,
		.is_held = is_held,
	};
}

void volume_finish(struct volume *volume)
{
	fcvm_close(&volume->relay.device);
	fcvm_close(&volume->relay.mount);
	fcvm_buffer_free(&volume->relay.requests);
	fcvm_buffer_free(&volume->relay.replies);
	fcvm_close(&volume->replayers_end);
	fcvm_close(&volume->changes.fd);
	fcvm_buffer_free(&volume->changes.queue);
}

void volume_cut_off(struct volume *volume)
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
		volume_cut_off(volume);
}

void volume_open_channel(struct volume *volume, struct fcvm_link *link, uint32_t id)
{
	fcvm_channel_init(&volume->channel, link, id, (int[]){ -1, -1, -1 });
	volume->channel.observe = give_replies;
	volume->channel.observer = volume;
}

int volume_make(struct volume *volume, struct mount *mount, bool allows_devices,
		struct fcvm_error *err)
{
	volume->replayers_end = fcvm_mount_tasks_open(&volume->changes);
	if (volume->replayers_end < 0)
		return fcvm_fail_errno(err, "make the volume for %s", mount->order.target);
	int r = mount_make_volume(mount, allows_devices, err);
	if (r < 0)
		return r;
	volume->relay.device = mount->device;
	volume->relay.mount = mount->tree;
	fcvm_relay_identify(&volume->relay, mount->tree, "");
	return 0;
}

bool volume_has_lost_server(const struct volume *volume)
{
	return volume->channel.streams[REPLIES].ended;
}

bool volume_has_resumed(const struct volume *volume)
{
	return volume_has_lost_server(volume) ||
	       (volume->relay.has_resumed && fcvm_mount_tasks_are_done(&volume->changes));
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
		volume_cut_off(volume);
	return r < 0;
}

static void take_requests(void *object, short events)
{
	struct volume *volume = object;

	(void)events;
	if (!*volume->is_held)
		take_all(volume);
}

void volume_watch(struct volume *volume, struct fcvm_loop *loop)
{
	/* Many volumes never need the helper, so it waits for the first task. */
	if (volume->changes.is_busy && volume->replayers_end >= 0)
		volume->relay.replayer =
			replayer_start(fcvm_take_fd(&volume->replayers_end), volume->relay.device);
	/* Without it the guest would go on with files that are out of date. */
	if (volume_has_lost_server(volume) || volume->relay.replayer < 0 ||
	    volume->changes.fd < 0) {
		volume_cut_off(volume);
		return;
	}
	fcvm_mount_tasks_watch(&volume->changes, loop);
	if (!*volume->is_held)
		fcvm_relay_report_replay(&volume->relay);
	send_requests(volume);
	if (!*volume->is_held && fcvm_channel_can_send(&volume->channel, REQUESTS))
		fcvm_loop_watch(loop, &volume->relay.device, POLLIN, take_requests, volume);
}

bool volume_drain(struct volume *volume)
{
	bool is_drained = take_all(volume) && fcvm_relay_is_drained(&volume->relay);

	send_requests(volume);
	return is_drained || volume->has_failed || volume_has_lost_server(volume);
}
