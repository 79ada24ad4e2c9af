#include "core/mount_task.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "core/io.h"

/* The kernel's FILEID_INO64_GEN. */
#define FUSE_HANDLE_TYPE 0x81

/* Far more than a burst of notices outlasts. */
#define MAX_SIZE_QUESTIONS 10000

#define FIXED_SIZE offsetof(struct fcvm_mount_task, bytes)

int fcvm_mount_tasks_open(struct fcvm_mount_tasks *tasks)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fcvm_errno();
	*tasks = (struct fcvm_mount_tasks){ .fd = ends[0] };
	return ends[1];
}

static void send_next(struct fcvm_mount_tasks *tasks)
{
	if (tasks->is_busy || tasks->queue.length == 0)
		return;
	size_t size;

	memcpy(&size, tasks->queue.data + offsetof(struct fcvm_mount_task, size), sizeof(size));
	send(tasks->fd, tasks->queue.data, FIXED_SIZE + size, MSG_NOSIGNAL);
	fcvm_buffer_consume(&tasks->queue, FIXED_SIZE + size);
	tasks->is_busy = true;
}

void fcvm_mount_tasks_add(struct fcvm_mount_tasks *tasks, const struct fcvm_mount_task *task)
{
	fcvm_buffer_append(&tasks->queue, task, FIXED_SIZE + task->size);
	send_next(tasks);
}

static void read_report(void *object, short events)
{
	struct fcvm_mount_tasks *tasks = object;

	(void)events;
	if (recv(tasks->fd, &tasks->report, sizeof(tasks->report), 0) <= 0)
		fcvm_close(&tasks->fd);
	tasks->has_reported = true;
	tasks->is_busy = false;
	send_next(tasks);
}

void fcvm_mount_tasks_watch(struct fcvm_mount_tasks *tasks, struct fcvm_loop *loop)
{
	fcvm_loop_watch(loop, &tasks->fd, POLLIN, read_report, tasks);
}

bool fcvm_mount_tasks_are_done(const struct fcvm_mount_tasks *tasks)
{
	return !tasks->is_busy;
}

bool fcvm_mount_task_await(int fd, struct fcvm_mount_task *ret_task)
{
	return TEMP_FAILURE_RETRY(recv(fd, ret_task, sizeof(*ret_task), 0)) >= (ssize_t)FIXED_SIZE;
}

/* Either write fails if the kernel has lost interest, and then nothing is left to do. */
static void refresh(int device, struct fcvm_fuse_refresh what)
{
	const struct {
		struct fuse_out_header header;
		struct fuse_notify_inval_inode_out file;
	} notice = { { sizeof(notice), FUSE_NOTIFY_INVAL_INODE }, { what.node } };
	const struct fuse_out_header success = { sizeof(success), 0, what.unique };

	fcvm_write_all(device, &notice, sizeof(notice));
	if (what.unique != 0)
		fcvm_write_all(device, &success, sizeof(success));
}

static void expire(int device, const uint8_t *notices, size_t size)
{
	for (struct fuse_out_header next; size >= sizeof(next);
	     notices += next.len, size -= next.len) {
		memcpy(&next, notices, sizeof(next));
		if (next.len < sizeof(next) || next.len > size || next.unique != 0 ||
		    (next.error != FUSE_NOTIFY_INVAL_INODE &&
		     next.error != FUSE_NOTIFY_INVAL_ENTRY))
			return;
		fcvm_write_all(device, notices, next.len);
	}
}

/* A file's handle is the one way from its node to a descriptor. It takes root. */
static int open_node(int mount, struct fcvm_fuse_resized file)
{
	const uint32_t words[] = { (uint32_t)(file.node >> 32), (uint32_t)file.node,
				   (uint32_t)file.generation };
	union {
		struct file_handle handle;
		uint8_t room[sizeof(struct file_handle) + sizeof(words)];
	} name = { .handle = { sizeof(words), FUSE_HANDLE_TYPE } };
	FCVM_AUTO_CLOSE int root = fcvm_open_dir(mount, ".");

	memcpy(name.room + sizeof(name.handle), words, sizeof(words));
	return root < 0 ? -1 : open_by_handle_at(root, &name.handle, O_PATH | O_CLOEXEC);
}

/* The kernel reports the server's size, but keeps its own if a notice has crossed the answer. */
static void learn_size(int mount, struct fcvm_fuse_resized file)
{
	FCVM_AUTO_CLOSE int fd = file.node == FUSE_ROOT_ID ? -1 : open_node(mount, file);
	int asked = fd < 0 ? mount : fd;
	struct statx told, kept;
	uint64_t earlier = 0;

	/* A file that goes on changing has no one size to learn. */
	for (int i = 0; i < MAX_SIZE_QUESTIONS; i++, earlier = told.stx_size)
		if (statx(asked, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &told) < 0 ||
		    statx(asked, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_SIZE, &kept) < 0 ||
		    kept.stx_size == told.stx_size || (i > 0 && told.stx_size != earlier))
			return;
}

int fcvm_remount(int mount, bool makes_read_only)
{
	FCVM_AUTO_CLOSE int context = fspick(mount, "", FSPICK_EMPTY_PATH | FSPICK_CLOEXEC);

	if (context < 0 ||
	    (makes_read_only && fsconfig(context, FSCONFIG_SET_FLAG, "ro", NULL, 0) < 0) ||
	    fsconfig(context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0) < 0)
		return fcvm_errno();
	return 0;
}

void fcvm_mount_task_run(const struct fcvm_mount_task *task)
{
	if (task->kind == FCVM_MOUNT_TASK_REFRESH)
		refresh(task->device, task->refresh);
	else if (task->kind == FCVM_MOUNT_TASK_PRUNE)
		fcvm_remount(task->mount, false);
	else if (task->kind == FCVM_MOUNT_TASK_RESIZE)
		learn_size(task->mount, task->resized);
	else if (task->kind == FCVM_MOUNT_TASK_EXPIRE)
		expire(task->device, task->bytes, task->size);
}

void fcvm_mount_task_answer(const struct fcvm_mount_task *task)
{
	if (task->opened.header.len > 0)
		fcvm_write_all(task->device, &task->opened, sizeof(task->opened));
}

void fcvm_mount_task_report(int fd, const struct fcvm_error *failure)
{
	const char *message = failure ? failure->message : "";

	send(fd, message, strlen(message) + 1, MSG_NOSIGNAL);
}
