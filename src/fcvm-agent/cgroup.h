/* The cgroup that holds the container: it freezes it, and keeps room for the agent. */
#pragma once

#include "core/error.h"
#include "core/loop.h"

int cgroup_create(const char *parent, struct fcvm_error *err);

/* True if a few MiB more would be worth a slower start. */
bool cgroup_is_small(void);

/* Raises its limit by what has been freed since it was made. */
void cgroup_add_memory(uint64_t kib);

/* The cgroup's directory, for CLONE_INTO_CGROUP. */
int cgroup_fd(void);
int cgroup_parent_fd(void);

/* Opens one below it. Once a workload has passed controllers on, the cgroup takes no process. */
int cgroup_open_leaf(void);

/* After this, no process of the container runs its own code until cgroup_thaw(). */
int cgroup_freeze(struct fcvm_error *err);
int cgroup_thaw(struct fcvm_error *err);

/*
 * The same without waiting. Returns the time after which to go on anyway: a process that is still
 * in a long system call will stop on its way out of the kernel.
 */
int64_t cgroup_begin_freeze(void);
bool cgroup_is_frozen(void);

/* Has the loop wake when that may have changed. */
void cgroup_watch(struct fcvm_loop *loop);

/* How many of the container's processes the kernel has killed for memory. */
uint64_t cgroup_oom_kills(void);

/* Appends the fields of a USAGE frame. */
void cgroup_measure(struct fcvm_buffer *fields);
