/*
 * A container's first process. It is made at boot and stands by, with its namespaces and mounts,
 * until it is told what to run. So a VM that is restored from before that has little left to do.
 * If the disks are deferred, it is made only then.
 */
#pragma once

#include "spawn.h"

struct workload {
	struct cgroup *cgroup;
	enum launch_place place;
	struct spawned first;	     /* or under Podman, the process that stands for it */
	int pidfd;		     /* the way into its namespaces */
	int orders;		     /* the socket on which it waits */
	struct fcvm_process process; /* once it has started; execs inherit from it */
};

int workload_prepare(struct workload *workload, struct cgroup *cgroup, bool by_podman,
		     struct fcvm_error *err);

/* Takes `process`. `fields` is the same, encoded. The command waits for workload_release(). */
int workload_start(struct workload *workload, struct fcvm_process *process,
		   struct fcvm_bytes fields, struct fcvm_error *err);

/* With a `failure` that is not empty, it ends. */
void workload_release(struct workload *workload, const char *failure);

static inline bool workload_has_started(const struct workload *workload)
{
	return workload->process.argv.count > 0;
}

/* True from when the kernel begins to kill the container's other processes. */
bool workload_is_ending(const struct workload *workload);
