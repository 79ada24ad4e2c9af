/* The cgroup that holds the container: it freezes it, and keeps room for the agent. */
#pragma once

#include "core/error.h"
#include "core/list.h"
#include "core/loop.h"

struct cgroup {
	int parent_fd, fd; /* directories */
	int freeze_fd, events_fd;
	uint64_t memory_limit_kib; /* or 0 for none */
	uint64_t oom_kills_claimed;
	bool is_told_to_freeze, has_changed;
};

/* Makes one that has all of the guest but the agent's room. */
int cgroup_create(struct cgroup *cgroup, const char *parent, const char *name,
		  struct fcvm_error *err);

/* Has that one hold others in place of processes. The next makes such a one, with no limits. */
int cgroup_divide(const struct cgroup *cgroup, struct fcvm_error *err);
int cgroup_make(struct cgroup *cgroup, int parent_fd, const char *name, struct fcvm_error *err);
void cgroup_remove(struct cgroup *cgroup, const char *name);

/* Each of `settings` is FILE=VALUE. */
int cgroup_configure(const struct cgroup *cgroup, const struct fcvm_list *settings,
		     struct fcvm_error *err);

/* True if a few MiB more would be worth a slower start. */
bool cgroup_is_small(const struct cgroup *cgroup);

/* Raises its limit by what has been freed since it was made. */
void cgroup_add_memory(struct cgroup *cgroup, uint64_t kib);

/* Gives it the limit on memory that `other` was made with. */
void cgroup_match_memory(struct cgroup *cgroup, const struct cgroup *other);

/* Opens one below it. Once a workload has passed controllers on, the cgroup takes no process. */
int cgroup_open_leaf(const struct cgroup *cgroup);

/* After this, no process of the container runs its own code until cgroup_thaw(). */
int cgroup_freeze(struct cgroup *cgroup, struct fcvm_error *err);
int cgroup_thaw(struct cgroup *cgroup, struct fcvm_error *err);

/*
 * The same without waiting. Returns the time after which to go on anyway: a process that is still
 * in a long system call will stop on its way out of the kernel.
 */
int64_t cgroup_begin_freeze(struct cgroup *cgroup);
bool cgroup_is_frozen(const struct cgroup *cgroup);
bool cgroup_is_populated(const struct cgroup *cgroup);

/* Has the loop wake when either may have changed. */
void cgroup_watch(struct cgroup *cgroup, struct fcvm_loop *loop);

/* True once for each of the container's processes that the kernel has killed for memory. */
bool cgroup_claim_oom_kill(struct cgroup *cgroup);

/* Appends the fields of a USAGE frame. */
void cgroup_measure(const struct cgroup *cgroup, struct fcvm_buffer *fields);
