/*
 * The helper process for mounts. Whatever touches a volume waits for the agent, which relays its
 * requests, so the agent cannot do it itself.
 */
#pragma once

#include "core/errand.h"
#include "mount.h"
#include "workload.h"

enum {
	MOUNTER_PRUNE_ALL = FCVM_ERRAND_OWNERS,
	MOUNTER_FINISH_ALL,
};

/* Its first report says whether all are mounted in the container. Then it runs errands. */
int mounter_start(struct mount *const *mounts, size_t count, const struct workload *workload,
		  struct fcvm_errands *errands, struct fcvm_error *err);
