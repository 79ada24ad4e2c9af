/* Which check a new VM gets: the user's, the image's or none. The agent makes it. */
#pragma once

#include "plan.h"

/* Sets the plan's `health_check`, and describes it in the configuration. */
int health_plan(struct plan *plan, struct fcvm_error *err);

bool health_is_checked(const cJSON *config);
