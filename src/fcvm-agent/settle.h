/*
 * Bringing the mounts to rest, for a snapshot or for the VM's end: the container is frozen, what
 * the guest has cached is written out, and every request gets its answer. The agent goes on serving
 * all the while, since each step waits for its relays.
 */
#pragma once

#include "volumes.h"

struct settle {
	struct cgroup *cgroup;
	struct volumes *volumes;
	enum {
		SETTLE_NOT_BEGUN,
		SETTLE_FREEZING,
		SETTLE_FLUSHING,
		SETTLE_DONE
	} stage;
	bool is_for_snapshot;
	int64_t freeze_deadline_ms;
};

/* Does nothing if it has begun. */
void settle_begin(struct settle *settle, bool is_for_snapshot);

/* Takes the steps that are due. Returns when the loop must wake next. */
int64_t settle_watch(struct settle *settle, struct fcvm_loop *loop);

void settle_end(struct settle *settle);
