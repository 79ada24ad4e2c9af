/* The cgroup that holds the container: it freezes it, and keeps its memory use off the agent. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

int cgroup_create(struct fcvm_error *err);

/* The cgroup's directory, for CLONE_INTO_CGROUP. */
int cgroup_fd(void);

/* After this, no process of the container runs its own code until cgroup_thaw(). */
int cgroup_freeze(struct fcvm_error *err);
int cgroup_thaw(struct fcvm_error *err);

/* True if the kernel has ever killed one of the container's processes for memory. */
bool cgroup_saw_oom_kill(void);

/* Appends the fields of a USAGE frame. */
void cgroup_measure(struct fcvm_buffer *fields);
