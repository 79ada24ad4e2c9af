#include "replayer.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "core/io.h"
#include "core/mount_task.h"
#include "listers.h"
#include "mount.h"
#include "paths.h"
#include "spawn.h"

struct entry {
	int directory;
	const char *name; /* empty for the root itself */
};

static void close_entry(struct entry *entry)
{
	fcvm_close(&entry->directory);
}

static struct entry open_entry(int root, char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash)
		return (struct entry){ fcntl(root, F_DUPFD_CLOEXEC, 0), path };
	*slash = '\0';
	return (struct entry){ path_open_beneath(root, path, O_PATH | O_DIRECTORY), slash + 1 };
}

/* Setting one time counts as a write, and setting both as a change of attributes. */
static void repeat_change(struct entry entry, uint32_t events)
{
	FCVM_AUTO_CLOSE int fd =
		*entry.name ? openat(entry.directory, entry.name, O_PATH | O_NOFOLLOW | O_CLOEXEC)
			    : fcntl(entry.directory, F_DUPFD_CLOEXEC, 0);
	struct stat status;

	/* This also has the kernel drop the pages, if it finds that the file has changed. */
	if (fd < 0 || fstat(fd, &status) < 0)
		return;
	FCVM_AUTO_CLOSE int writer =
		(events & IN_CLOSE_WRITE) && S_ISREG(status.st_mode)
			? open(fcvm_fd_path(fd).text, O_WRONLY | O_NONBLOCK | O_CLOEXEC)
			: -1;

	if (events & IN_MODIFY)
		utimensat(fd, "", (struct timespec[]){ { 0, UTIME_OMIT }, { 0, UTIME_NOW } },
			  AT_EMPTY_PATH);
	if (events & IN_ATTRIB)
		utimensat(fd, "", NULL, AT_EMPTY_PATH);
	fcvm_close(&writer);
}

static void repeat_move(int root, struct entry from, char *path)
{
	FCVM_CLEANUP(close_entry) struct entry to = open_entry(root, path);
	struct stat ignored;

	renameat(from.directory, from.name, to.directory, to.name);
	/* The server learns its new place, which those who work in it or watch it need. */
	fstatat(to.directory, to.name, &ignored, AT_SYMLINK_NOFOLLOW);
}

static void replay(int root, struct fcvm_mount_task *task)
{
	struct fcvm_fuse_replay what;

	if (task->size <= sizeof(what) || task->bytes[task->size - 1] != '\0')
		return;
	memcpy(&what, task->bytes, sizeof(what));
	char *path = (char *)task->bytes + sizeof(what), *second = path + strlen(path) + 1;
	FCVM_CLEANUP(close_entry) struct entry entry = open_entry(root, path);
	bool is_directory = what.events & IN_ISDIR;

	if ((what.events & IN_MOVE) && second < (char *)task->bytes + task->size)
		repeat_move(root, entry, second);
	else if (what.events & IN_DELETE)
		unlinkat(entry.directory, entry.name, is_directory ? AT_REMOVEDIR : 0);
	else if ((what.events & IN_CREATE) && is_directory)
		mkdirat(entry.directory, entry.name, 0);
	else if (what.events & IN_CREATE)
		mknodat(entry.directory, entry.name, S_IFREG, 0);
	else
		repeat_change(entry, what.events);
}

static _Noreturn void serve(int fd, int device)
{
	fcvm_close_strays((int[]){ fd, device }, 2);
	fcvm_write_setting(AT_FDCWD, "/proc/self/oom_score_adj", "-1000");
	/* A busy workload must not hold up the news that its files have changed. */
	setpriority(PRIO_PROCESS, 0, -10);
	/* The container's mount may be read-only, and have others on it. */
	int root = mount_volume_again(device);

	for (struct fcvm_mount_task task; fcvm_mount_task_await(fd, &task);) {
		if (task.kind == FCVM_MOUNT_TASK_REPLAY)
			replay(root, &task);
		else if (task.kind == FCVM_MOUNT_TASK_LIST && memchr(task.bytes, '\0', task.size))
			listers_add(root, (const char *)task.bytes);
		else
			fcvm_mount_task_run(&task);
		fcvm_mount_task_report(fd, NULL);
	}
	_exit(EXIT_SUCCESS);
}

pid_t replayer_start(int fd, int device)
{
	pid_t pid = spawn_helper();

	if (pid == 0)
		serve(fd, device);
	close(fd);
	return pid;
}
