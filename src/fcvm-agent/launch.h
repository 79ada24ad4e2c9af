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
	LAUNCH_IN_POD,
};

/* What a process of an engine's container needs besides. */
struct pod_launch {
	struct fcvm_bytes fields;	     /* of its START */
	uint64_t new_namespaces;	     /* as for clone(2); none for an exec */
	int pid_owner, ipc_owner, uts_owner; /* pidfds of those whose namespaces it joins, or -1 */
	int terminals;			     /* the container's devpts */
	int gate; /* a first process runs its command once a byte comes here */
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
	const struct pod_launch *pod;
};

/* If the command cannot run, writes a struct fcvm_error to `outcome_fd` and exits. */
_Noreturn void launch_command(struct launch *launch, int outcome_fd);

/* The rest are steps of that. This one starts a session too. */
int launch_connect_streams(const struct launch *launch, uid_t owner, struct fcvm_error *err);

/*
 * As execvpe(3), with `attempt` in the place of execve(2). It takes the new environment's PATH, and
 * never runs a shell.
 */
typedef int launch_attempt(const char *path, char *const *argv, char *const *env);
int launch_search(const struct fcvm_process *process, launch_attempt *attempt);
