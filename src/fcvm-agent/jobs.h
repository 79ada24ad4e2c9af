/* The processes that the host has started, each with its channel. */
#pragma once

#include "pod/pod.h"
#include "settle.h"

struct jobs {
	struct fcvm_link *link;
	struct workload *workload;
	struct volumes *volumes;
	struct settle *settle;
	struct pod *pod;
	struct job *first;
};

/* Handles START, SIGNAL, RESIZE and the frames of streams. */
int jobs_receive(struct jobs *jobs, const struct fcvm_frame *frame);

/*
 * Reports the jobs that are over, and asks the loop for what the others wait for. Returns when the
 * loop must wake next.
 */
int64_t jobs_watch(struct jobs *jobs, struct fcvm_loop *loop);

/* Starts a command of the agent's own, from the fields of a START. `watcher` hears its status. */
typedef void job_watcher(void *object, int status);
int jobs_start_own(struct jobs *jobs, struct fcvm_bytes fields, job_watcher *watcher, void *object);

/* For the end of a freeze, which those must not be killed for. */
void jobs_renew_own_timeouts(struct jobs *jobs);

/* True from when its command has been executed, among all its mounts, until it ends. */
bool jobs_workload_runs(const struct jobs *jobs);

/* Each fails with that message, and so the VM ends in good order. */
void jobs_kill_all(struct jobs *jobs, const char *why);

/* Collects every child that has ended, orphans of `exec --vm` included. */
void jobs_reap(struct jobs *jobs);

/* In a clone, the workload's streams go to the new host, and the source's execs run on unheard. */
void jobs_change_host(struct jobs *jobs);
