/* The agent's half of starting a process: its streams, and the fork. */
#pragma once

#include "job_cgroup.h"
#include "launch.h"

/* The agent's ends of a new process. The descriptors are non-blocking, and negative if unused. */
struct spawned {
	pid_t pid;
	int streams[FCVM_STREAM_COUNT];
	int terminal;
	int pumps; /* their control */

	/* Gives EOF once the command runs, or else a struct fcvm_error. */
	int outcome;

	struct job_cgroup own_cgroup; /* if it is to die whole */
};

/* Makes the streams of the next command ahead, if it can. Before a snapshot, each clone gains. */
void spawn_prepare(void);

/*
 * Fills in the streams of `launch`. It does not wait for the child, which the container may hold
 * up. `ret_pidfd` is for a new container.
 */
int spawn_process(struct launch *launch, struct spawned *ret, int *ret_pidfd,
		  struct fcvm_error *err);

/* Like fork(2), for a process that stays beside the container. */
pid_t spawn_helper(void);

/* Puts a terminal in place of any streams, and returns its number or -1. */
int spawn_open_terminal(const struct fcvm_process *process, const struct pod_launch *pod,
			struct spawned *spawned);
void spawned_close(struct spawned *spawned);
