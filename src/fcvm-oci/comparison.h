/* Whether the running workload of a snapshot is what a container asks for. */
#pragma once

#include "config/config.h"

/*
 * Fails, and names each setting in which they differ and that a running process cannot take.
 * `description` is the answer to a FCVM_POD_DESCRIBE, and `image` the name that it was run by.
 */
int comparison_check(const struct config *config, const char *image, struct fcvm_bytes description,
		     struct fcvm_error *err);
