/* The caller's proxy variables, and which of them the guest gets. */
#pragma once

#include "plan.h"

/* Lays them over the environment of the plan's process, and opens the proxies' ports. */
int proxies_pass_on(struct plan *plan, struct fcvm_error *err);
