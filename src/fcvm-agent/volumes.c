#include "volumes.h"

#include "volume.h"

/* The first from `*index` on that is mounted and working, or NULL. Moves `*index` past it. */
static struct volume *next_live(const struct volumes *volumes, size_t *index)
{
	while (*index < volumes->count) {
		struct volume *volume = volumes->served[(*index)++];

		if (volume && volume_is_live(volume))
			return volume;
	}
	return NULL;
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
		volume_init(volume, &volumes->tasks, &volumes->are_held);
		volume->relay.trace_rate = volumes->trace_rate;
		volume_open_channel(volume, link, frame->channel);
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
		struct volume *volume = volumes->served[i];
		int r = volume ? volume_make(volume, volumes->mounts[i], is_privileged, err) : 0;

		if (r < 0)
			return r;
	}
	int r = mounter_start(volumes->mounts, volumes->count, volumes->workload, &volumes->tasks,
			      err);

	volumes->has_helper = volumes->are_attaching = r == 0;
	return r;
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
	for (size_t i = 0; (volume = next_live(volumes, &i));)
		volume_watch(volume, loop);
	return 0;
}

void volumes_flush(struct volumes *volumes, bool is_for_snapshot)
{
	struct volume *volume;

	for (size_t i = 0; is_for_snapshot && (volume = next_live(volumes, &i));)
		fcvm_relay_note_pruning(&volume->relay);
	if (volumes->has_helper)
		fcvm_mount_tasks_add(&volumes->tasks,
				     &(struct fcvm_mount_task){ is_for_snapshot
									? MOUNTER_PRUNE_ALL
									: MOUNTER_FINISH_ALL });
}

bool volumes_are_drained(struct volumes *volumes)
{
	bool are_drained = true;
	struct volume *volume;

	if (!fcvm_mount_tasks_are_done(&volumes->tasks))
		return false;
	for (size_t i = 0; (volume = next_live(volumes, &i));)
		are_drained &= volume_drain(volume);
	return are_drained;
}

void volumes_change_host(struct volumes *volumes)
{
	struct volume *volume;

	for (size_t i = 0; (volume = next_live(volumes, &i));) {
		volume_open_channel(volume, volume->channel.link, volume->channel.id);
		fcvm_relay_change_server(&volume->relay);
	}
	volumes->are_held = false;
}

bool volumes_have_resumed(const struct volumes *volumes)
{
	struct volume *volume;

	for (size_t i = 0; (volume = next_live(volumes, &i));)
		if (!volume_has_resumed(volume))
			return false;
	return volumes->are_attaching || fcvm_mount_tasks_are_done(&volumes->tasks);
}
