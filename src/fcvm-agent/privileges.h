/* What a process of the container may do. */
#pragma once

#include "account.h"
#include "core/container_order.h"
#include "core/pod.h"

/* Gives what it executes no more than these capabilities. It keeps its own until then. */
int privileges_bound(uint64_t capabilities, struct fcvm_error *err);

/*
 * For good: takes on the container's limits and its own seccomp profile, and becomes the user.
 * Unless `exact` is NULL, it has those capabilities then, whoever that is.
 */
int privileges_become(const struct account *account, const struct fcvm_container_order *container,
		      const struct fcvm_credentials *exact, struct fcvm_error *err);

/* Has root give up at once what it would lose at its exec. */
int privileges_shed(uint64_t capabilities, struct fcvm_error *err);

/* One step of privileges_become(), which needs /proc. 0 changes nothing. */
int privileges_set_oom_score(int64_t adjustment, struct fcvm_error *err);
