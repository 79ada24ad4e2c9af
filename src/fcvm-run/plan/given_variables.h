/*
 * The names of the variables that callers have given a VM. They may be secrets, which its memory
 * and its snapshots then hold, so a push asks first.
 */
#pragma once

#include "text/json.h"

#define GIVEN_VARIABLES "given_variables"

/* Adds to a record's "config", unless that is of a VM whose earlier ones are not known. */
void given_variables_add(cJSON *config, const struct fcvm_list *assignments);
