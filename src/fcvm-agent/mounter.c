#include "mounter.h"

#include <fcntl.h>
#include <sched.h>

#include "core/io.h"

struct mounter {
	struct mount *const *mounts;
	size_t count;
	const struct workload *workload;
	int fd;
};

static int blame(const struct mount *mount, int code, struct fcvm_error *err)
{
	return fcvm_fail_within(
		err, code, "mount %.300s%s", mount->order.target,
		mount->order.kind == FCVM_ORDER_ANONYMOUS
			? ", which is anonymous or a VOLUME of the image (see --image-volume)"
			: "");
}

static int mount_all(const struct mounter *mounter, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int busybox = open("/bin/busybox", O_PATH | O_CLOEXEC);
	struct mount *const *mounts = mounter->mounts;
	const struct fcvm_process *process = &mounter->workload->process;

	for (size_t i = 0; i < mounter->count; i++)
		if (mounts[i]->order.kind != FCVM_ORDER_VOLUME &&
		    mount_make_other(mounts[i], i, process->flags & FCVM_PROCESS_PRIVILEGED, err) <
			    0)
			return blame(mounts[i], -EIO, err);
	if (setns(mounter->workload->pidfd, CLONE_NEWNS) < 0)
		return fcvm_fail_errno(err, "enter the container");
	for (size_t i = 0; i < mounter->count; i++)
		if (mount_seed(mounts[i], process->user, busybox, err) < 0)
			return blame(mounts[i], -EIO, err);
	for (size_t i = 0; i < mounter->count; i++)
		if (mount_attach(mounts[i], err) < 0)
			return blame(mounts[i], -EIO, err);
	for (size_t i = 0; i < mounter->count; i++)
		if (mount_protect(mounts[i], process->flags & FCVM_PROCESS_IDLE, err) < 0)
			return blame(mounts[i], -EIO, err);
	return 0;
}

static void run(const struct mounter *mounter, const struct fcvm_mount_task *task)
{
	fcvm_mount_task_run(task);
	fcvm_mount_task_answer(task);
	for (size_t i = 0; i < mounter->count; i++) {
		const struct mount *mount = mounter->mounts[i];

		if (task->kind == MOUNTER_FINISH_ALL)
			mount_finish(mount);
		else if (task->kind == MOUNTER_PRUNE_ALL && mount->device >= 0)
			fcvm_mount_task_run(&(struct fcvm_mount_task){ FCVM_MOUNT_TASK_PRUNE,
								       .mount = mount->tree });
	}
}

/* Above all it must not hold the link, which the agent has to open anew. */
static void close_agents_files(const struct mounter *mounter)
{
	int kept[2 + 2 * FCVM_MAX_MOUNTS] = { mounter->fd, mounter->workload->pidfd };
	size_t count = 2;

	for (size_t i = 0; i < mounter->count; i++) {
		kept[count++] = mounter->mounts[i]->device;
		kept[count++] = mounter->mounts[i]->tree;
	}
	fcvm_close_strays(kept, count);
}

static _Noreturn void serve(const struct mounter *mounter)
{
	struct fcvm_mount_task task;
	struct fcvm_error err;

	close_agents_files(mounter);
	fcvm_write_setting(AT_FDCWD, "/proc/self/oom_score_adj", "-1000");
	fcvm_mount_task_report(mounter->fd, mount_all(mounter, &err) < 0 ? &err : NULL);
	while (fcvm_mount_task_await(mounter->fd, &task)) {
		run(mounter, &task);
		fcvm_mount_task_report(mounter->fd, NULL);
	}
	_exit(EXIT_SUCCESS);
}

int mounter_start(struct mount *const *mounts, size_t count, const struct workload *workload,
		  struct fcvm_mount_tasks *tasks, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = fcvm_mount_tasks_open(tasks);
	pid_t pid = fd < 0 ? -1 : spawn_helper();

	if (pid == 0)
		serve(&(struct mounter){ mounts, count, workload, fd });
	tasks->is_busy = pid > 0;
	return pid < 0 ? fcvm_fail_errno(err, "start a process") : 0;
}
