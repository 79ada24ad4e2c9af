/*
 * A container's cgroup on the host: a directory in each hierarchy. It holds the stand-in, and the
 * VM if that is the container's. The container's own limits are set in the guest.
 */
#pragma once

#include "config/resources.h"

/*
 * Makes the one at `path`, which for systemd is SLICE:PREFIX:NAME. `name`, if given, stands for its
 * last part. Appends the directories. They last while the returned descriptor is open, or a process
 * is in them.
 */
int cgroup_make(const char *path, const char *name, bool by_systemd, struct fcvm_list *directories,
		struct fcvm_error *err);
int cgroup_admit(const struct fcvm_list *directories, const char *pid, struct fcvm_error *err);

static inline int cgroup_enter(const struct fcvm_list *directories, struct fcvm_error *err)
{
	return cgroup_admit(directories, "0", err);
}

/* Sets what only the host can: a VM's weight among its neighbours, and where it runs. */
int cgroup_place(const struct fcvm_list *directories, const struct resources *resources,
		 struct fcvm_error *err);

/* The limits on memory and CPU time of the cgroup above, which for a pod is the pod's. */
struct resources cgroup_read_parent(const struct fcvm_list *directories);

/* Kills what is still in it first. */
int cgroup_remove(const struct fcvm_list *directories, struct fcvm_error *err);

/* Engines learn that a container ran out of memory only from the host's kernel. */
struct oom_switch {
	int limit, swap;
};

struct oom_switch cgroup_open_oom_switch(const struct fcvm_list *directories);

/* Has the kernel kill this process for want of memory. Returns if it will not. */
void cgroup_run_out_of_memory(struct oom_switch files);
