/* A container: its cgroup, its first process, its mounts, the jobs in it, and its health. */
#pragma once

#include "health.h"

struct container {
	struct fcvm_link *link;

	/* Each uses only those before it. */
	struct cgroup cgroup;
	struct workload workload;
	struct volumes volumes;
	struct settle settle;
	struct pod pod; /* an engine's containers, beside which this one is idle */
	struct jobs jobs;
	struct health health;

	bool is_paused;
	int64_t pause_deadline_ms;
	bool owes_ready, owes_settled, owes_paused; /* answers to the host */
};

/* Makes its cgroup in `parent_cgroup`, and has its first process stand by. It must not move after.
 */
int container_create(struct container *container, struct fcvm_link *link, const char *parent_cgroup,
		     bool by_podman, struct fcvm_error *err);

/* Takes the frames that are about it. Fails, with `err` set, only if the guest cannot go on. */
int container_obey(struct container *container, const struct fcvm_frame *frame,
		   struct fcvm_error *err);

/* Takes those of its jobs and mounts, and fails for one that breaks the protocol. */
int container_receive(struct container *container, const struct fcvm_frame *frame);

/* For a new session of the link, which in a clone is with another host. */
void container_change_host(struct container *container);

/* Does what is due, and says what to wait for. Sets when the loop must wake next. */
int container_watch(struct container *container, struct fcvm_loop *loop, int64_t *ret_deadline_ms,
		    struct fcvm_error *err);

/* For a snapshot. IDENTITY or THAW undoes it, unless the container is paused. */
int container_freeze(struct container *container, struct fcvm_error *err);
