/* Which check a new VM gets: the user's, the image's or none. The agent carries it out. */
#pragma once

#include "spec/spec.h"

/* Appends the fields of a CHECK_HEALTH frame, unless there is none. `defaults` are the image's. */
int health_check_choose(const struct fcvm_health_spec *spec, const cJSON *defaults, cJSON *config,
			struct fcvm_buffer *fields, struct fcvm_error *err);

bool health_check_is_recorded(const cJSON *config);
