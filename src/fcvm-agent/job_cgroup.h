/* A cgroup for one command, so that all that it starts can be found, whatever their sessions. */
#pragma once

#include "core/base.h"

/* All zeros is none. */
struct job_cgroup {
	uint64_t number;
	int parent_fd;
};

/* Makes one in the cgroup with the directory `parent_fd`. Returns its own directory. */
int job_cgroup_open(struct job_cgroup *cgroup, int parent_fd);

void job_cgroup_kill(const struct job_cgroup *cgroup);

/* What still runs in it carries on, and it is removed once that has ended. */
void job_cgroup_release(struct job_cgroup *cgroup);
