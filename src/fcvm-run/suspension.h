/*
 * A VM's saved memory, in its own directory. It fits the disks only until a guest writes to
 * one, so it is put out of use before any VMM starts.
 */
#pragma once

#include "plan/plan.h"

struct suspension {
	bool was_taken;
	int64_t disk_time_ns;
};

/* Returns an empty directory to save in. */
int suspension_begin(int dirfd, struct fcvm_error *err);

/* Makes what was saved there the VM's state, once it is all on the disk. It may take long. */
int suspension_commit(int dirfd, int saved_fd, struct fcvm_error *err);
void suspension_abandon(int dirfd);

/* For any start. It does nothing unless the VM is suspended. */
int suspension_take(struct suspension *suspension, const struct plan *plan, int dirfd,
		    struct fcvm_error *err);

/* For a start that has failed before its workload could run, once its VMM has ended. */
void suspension_put_back(const struct suspension *suspension, const struct plan *plan, int dirfd);
