#include "pod/shares.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "boot.h"
#include "core/io.h"
#include "core/pod.h"
#include "paths.h"
#include "spawn.h"
#include "volume.h"

struct share {
	struct share *next;
	struct volume volume; /* a tmpfs has only its channel */
	struct fcvm_mount_tasks tasks;
	int helpers_end; /* until the helper is started */
	unsigned users;	 /* the host is one */
	struct fcvm_error failure;
};

struct share_path share_path(uint32_t number)
{
	struct share_path path;

	snprintf(path.text, sizeof(path.text), SHARES_DIR "/%u", number - FCVM_FIRST_SHARE_CHANNEL);
	return path;
}

static struct share *find_share(const struct shares *shares, uint32_t number)
{
	struct share *share = shares->first;

	while (share && share->volume.channel.id != number)
		share = share->next;
	return share;
}

/* Nothing here waits for the server, whose answers only the agent can pass on. */
static int mount_share(struct share *share, struct fcvm_bytes fields, struct fcvm_error *err)
{
	const struct share_path path = share_path(share->volume.channel.id);
	struct mount served = { .tree = -1, .device = -1 };

	fcvm_mount_order_decode(fields, &served.order);
	if (served.order.kind == FCVM_ORDER_TMPFS)
		return mount_new("shm", path.text, "tmpfs", 0, served.order.options, err);
	share->helpers_end = fcvm_mount_tasks_open(&share->tasks);

	int r = volume_make(&share->volume, &served, true, err);
	if (r < 0)
		return r;
	r = served.order.flags & FCVM_ORDER_FILE ? mknod(path.text, S_IFREG, 0)
						 : mkdir(path.text, 0);
	if (r < 0 || share->helpers_end < 0 || path_attach(served.tree, path.text) < 0)
		return fcvm_fail_errno(err, "mount it in the guest");
	return 0;
}

static int add_share(struct shares *shares, struct fcvm_link *link, const struct fcvm_frame *frame)
{
	static const bool never = false;
	struct share *share = malloc(sizeof(*share));

	if (!share)
		return -ENOMEM;
	*share = (struct share){ shares->first, .tasks.fd = -1, .helpers_end = -1, .users = 1 };
	shares->first = share;
	volume_init(&share->volume, &share->tasks, &never);
	volume_open_channel(&share->volume, link, frame->channel);

	/* A mount of its own, so that a container can let go of them all at once. */
	if (!shares->has_directory)
		shares->has_directory =
			mount_new("tmpfs", SHARES_DIR, "tmpfs", 0, NULL, &share->failure) == 0;
	if (shares->has_directory)
		mount_share(share, frame->payload, &share->failure);
	return 0;
}

int shares_receive(struct shares *shares, struct fcvm_link *link, const struct fcvm_frame *frame)
{
	struct share *share = find_share(shares, frame->channel);

	if (frame->type == FCVM_FRAME_MOUNT)
		return share ? -EPROTO : add_share(shares, link, frame);
	if (share && frame->type == FCVM_FRAME_UNMOUNT)
		share->users--;
	if (share && fcvm_is_stream_frame(frame))
		return fcvm_channel_receive(&share->volume.channel, frame);
	return 0;
}

static void count_users(struct shares *shares, struct fcvm_bytes start, int change)
{
	for (struct fcvm_pod_mount mount; fcvm_pod_next_mount(&start, &mount);)
		if (mount.kind == FCVM_POD_MOUNT_SHARE)
			find_share(shares, mount.share)->users += (unsigned)change;
}

int shares_take(struct shares *shares, struct fcvm_bytes start, struct fcvm_error *err)
{
	struct fcvm_bytes rest = start;

	for (struct fcvm_pod_mount mount; fcvm_pod_next_mount(&rest, &mount);) {
		const struct share *share = find_share(shares, mount.share);

		if (mount.kind == FCVM_POD_MOUNT_SHARE && (!share || share->failure.message[0]))
			return fcvm_fail(err, -EIO, "mount %.300s: %s", mount.target,
					 share ? share->failure.message : "it is not shared");
	}
	count_users(shares, start, 1);
	return 0;
}

void shares_release(struct shares *shares, struct fcvm_bytes start)
{
	count_users(shares, start, -1);
}

/* Most shares never have a task, so the helper waits for the first. */
static void start_helper(struct share *share)
{
	const struct fcvm_relay *relay = &share->volume.relay;
	FCVM_AUTO_CLOSE int fd = fcvm_take_fd(&share->helpers_end);
	pid_t pid = spawn_helper();

	if (pid < 0)
		volume_cut_off(&share->volume);
	if (pid != 0)
		return;
	fcvm_close_strays((int[]){ fd, relay->device, relay->mount }, 3);
	fcvm_write_setting(AT_FDCWD, "/proc/self/oom_score_adj", "-1000");
	for (struct fcvm_mount_task task; fcvm_mount_task_await(fd, &task);) {
		fcvm_mount_task_run(&task);
		fcvm_mount_task_answer(&task);
		fcvm_mount_task_report(fd, NULL);
	}
	_exit(EXIT_SUCCESS);
}

/* It is cut off first, or unmounting might wait for the server. */
static void free_share(struct share *share)
{
	struct volume *volume = &share->volume;
	const struct share_path path = share_path(volume->channel.id);

	if (volume_is_live(volume))
		volume_cut_off(volume);
	fcvm_channel_hang_up(&volume->channel);
	fcvm_channel_finish(&volume->channel);
	umount2(path.text, MNT_DETACH);
	remove(path.text);

	volume_finish(volume);
	fcvm_close(&share->helpers_end);
	fcvm_close(&share->tasks.fd);
	fcvm_buffer_free(&share->tasks.queue);
	free(share);
}

void shares_watch(struct shares *shares, struct fcvm_loop *loop)
{
	for (struct share **slot = &shares->first, *share; (share = *slot);) {
		if (share->users == 0) {
			*slot = share->next;
			free_share(share);
			continue;
		}
		if (share->tasks.is_busy && share->helpers_end >= 0)
			start_helper(share);
		fcvm_mount_tasks_watch(&share->tasks, loop);
		if (volume_is_live(&share->volume))
			volume_watch(&share->volume, loop);
		slot = &share->next;
	}
}
