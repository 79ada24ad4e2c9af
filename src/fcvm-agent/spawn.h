/* Starting a process: as the container's first, inside the container, or beside it. */
#pragma once

#include "core/channel.h"
#include "core/process.h"

/* The agent's ends of a new process. The descriptors are non-blocking, and negative if unused. */
struct spawned {
	pid_t pid;
	int streams[FCVM_STREAM_COUNT];
	int terminal;

	/* Gives EOF once the command runs, or else a struct fcvm_error. */
	int outcome;
};

/* Neither waits for the child, which the container may hold up. Both may change `process`. */
int spawn_workload(struct fcvm_process *process, struct spawned *ret, struct fcvm_error *err);
int spawn_exec(struct fcvm_process *process, struct spawned *ret, struct fcvm_error *err);
