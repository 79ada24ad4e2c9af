/* What a process of the container may do. */
#pragma once

#include "account.h"

/* Gives what it executes a container's usual capabilities and filter. */
int privileges_confine(struct fcvm_error *err);

/* For good. */
int privileges_become(const struct account *account, struct fcvm_error *err);
