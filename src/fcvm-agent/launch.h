/* The child's half of a spawn: from the fork to the command. */
#pragma once

#include "cgroup.h"
#include "core/channel.h"
#include "core/process.h"

enum launch_place {
	LAUNCH_NEW_CONTAINER,
	LAUNCH_PODMANS_CONTAINER,
	LAUNCH_IN_CONTAINER,
	LAUNCH_TOOL, /* among the container's files, but out of its processes' sight */
	LAUNCH_IN_VM,
};

struct launch {
	struct fcvm_process *process;
	enum launch_place place;
	const struct cgroup *cgroup;		      /* the container's */
	const struct fcvm_container_order *container; /* what holds for it; never NULL */
	bool is_privileged;
	bool has_all_capabilities;	/* though its container is not privileged */
	int workload_pidfd;		/* to join the container */
	int orders;			/* to make it: a socket, on which the process comes later */
	int streams[FCVM_STREAM_COUNT]; /* negative for /dev/null */
	int terminal_number;		/* if not negative, it stands for all three */
};

/* If the command cannot run, writes a struct fcvm_error to `outcome_fd` and exits. */
_Noreturn void launch_command(struct launch *launch, int outcome_fd);
