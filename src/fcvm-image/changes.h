/* The instructions of a Dockerfile that --change takes. */
#pragma once

#include "core/error.h"
#include "text/json.h"

/* Applies one to `defaults`, the "config" of an image's configuration. */
int change_apply(const char *change, cJSON *defaults, struct fcvm_error *err);
