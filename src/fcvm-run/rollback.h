/*
 * Takes back what a start has made outside the VM's directory, if no VM comes of it: the file of
 * --cidfile, and new named volumes. A confined runner can touch neither, so a child waits to do it.
 */
#pragma once

#include "plan/plan.h"

/* Its child is there only from rollback_arm() until rollback_settle(), and only if there is need.
 */
struct rollback {
	int fd;
	pid_t pid;
};

#define ROLLBACK_INIT                                                                              \
	{                                                                                          \
		.fd = -1                                                                           \
	}

/* If the runner is killed from here on, the start counts as failed. */
int rollback_arm(struct rollback *rollback, const struct plan *plan, const char *vm_id,
		 struct fcvm_error *err);

/* Only the first call counts. After a failure, the VM must have let go of its volumes. */
void rollback_settle(struct rollback *rollback, bool has_succeeded);

/* For a start that fails before it has a VM. Releases the plan. */
void rollback_plan(struct plan *plan);
