/*
 * What a relay cannot do itself, because the kernel would wait for the relay while it does it. A
 * helper, be it a thread or a process, gets tasks over a socket and runs one at a time.
 */
#pragma once

#include "core/error.h"
#include "core/fusepipe.h"
#include "core/loop.h"

enum fcvm_mount_task_kind {
	FCVM_MOUNT_TASK_REFRESH,
	FCVM_MOUNT_TASK_PRUNE,
	FCVM_MOUNT_TASK_RESIZE,
	FCVM_MOUNT_TASK_EXPIRE,
	FCVM_MOUNT_TASK_REPLAY, /* only a helper that replays runs this and the next */
	FCVM_MOUNT_TASK_LIST,
	FCVM_MOUNT_TASK_OWNERS, /* this and higher ones are for the helper's owner to define */
};

struct fcvm_mount_task {
	int kind;
	int device, mount; /* the helper has these descriptors under the same numbers */
	struct fcvm_fuse_refresh refresh;
	struct fcvm_fuse_resized resized;

	/* If it has a length, the kernel gets this answer once it has the size. */
	struct {
		struct fuse_out_header header;
		struct fuse_open_out body;
	} opened;

	/* The body of an EXPIRED, a REPLAY or a LIST. Only what is used of it is sent. */
	size_t size;
	uint8_t bytes[FCVM_FUSE_MAX_TASK_BYTES];
};

struct fcvm_mount_tasks {
	int fd; /* a SOCK_SEQPACKET socket; closed once the helper has gone */
	struct fcvm_buffer queue;
	bool is_busy, has_reported;
	struct fcvm_error report; /* the helper's last; empty for a success */
};

/* Returns the helper's end. */
int fcvm_mount_tasks_open(struct fcvm_mount_tasks *tasks);
void fcvm_mount_tasks_add(struct fcvm_mount_tasks *tasks, const struct fcvm_mount_task *task);
void fcvm_mount_tasks_watch(struct fcvm_mount_tasks *tasks, struct fcvm_loop *loop);
bool fcvm_mount_tasks_are_done(const struct fcvm_mount_tasks *tasks);

/* Even a remount that changes nothing writes dirty pages, and drops names that are not in use. */
int fcvm_remount(int mount, bool makes_read_only);

/* The helper's half. It reports each task's end, with a `failure` or NULL. */
bool fcvm_mount_task_await(int fd, struct fcvm_mount_task *ret_task);
void fcvm_mount_task_run(const struct fcvm_mount_task *task);
void fcvm_mount_task_answer(const struct fcvm_mount_task *task); /* if an open waits for it */
void fcvm_mount_task_report(int fd, const struct fcvm_error *failure);
