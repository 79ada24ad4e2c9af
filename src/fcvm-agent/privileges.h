/* What a process of the container may do. */
#pragma once

#include "account.h"
#include "core/container_order.h"

/* Gives what it executes no more than these capabilities. It keeps its own until then. */
int privileges_bound(uint64_t capabilities, struct fcvm_error *err);

/* For good: takes on the container's limits and its own seccomp profile, and becomes the user. */
int privileges_become(const struct account *account, const struct fcvm_container_order *container,
		      struct fcvm_error *err);

/* Has root give up at once what it would lose at its exec. */
int privileges_shed(uint64_t capabilities, struct fcvm_error *err);
