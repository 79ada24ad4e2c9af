/* The processes that the host has started, each with its channel. */
#pragma once

#include "core/link.h"

/* Handles START, SIGNAL, RESIZE and the frames of streams. */
int jobs_receive(struct fcvm_link *link, const struct fcvm_frame *frame);

/*
 * Reports the jobs that are over, and asks the loop for what the others wait for. Returns when the
 * loop must wake next.
 */
int64_t jobs_watch(struct fcvm_loop *loop);

/* Starts a command of the agent's own, from the fields of a START. `watcher` hears its status. */
typedef void job_watcher(int status);
int jobs_start_own(struct fcvm_link *link, struct fcvm_bytes fields, job_watcher *watcher);

/* True from when its command has been executed, among all its mounts, until it ends. */
bool jobs_workload_runs(void);

/* Each fails with that message, and so the VM ends in good order. */
void jobs_kill_all(const char *why);

/* Collects every child that has ended, orphans of `exec --vm` included. */
void jobs_reap(void);

/* In a clone, the workload's streams go to the new host, and the source's execs run on unheard. */
void jobs_change_host(void);
