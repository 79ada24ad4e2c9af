/*
 * The helper process for mounts. Whatever touches a volume waits for the agent, which relays its
 * requests, so the agent cannot do it itself.
 */
#pragma once

#include "core/mount_task.h"
#include "mount.h"
#include "workload.h"

enum {
	MOUNTER_PRUNE_ALL = FCVM_MOUNT_TASK_OWNERS,
	MOUNTER_FINISH_ALL,
};

/* Its first report says whether all are mounted in the container. Then it runs tasks. */
int mounter_start(struct mount *const *mounts, size_t count, const struct workload *workload,
		  struct fcvm_mount_tasks *tasks, struct fcvm_error *err);
