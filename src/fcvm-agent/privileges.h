/* What a process of the container may do. */
#pragma once

#include "account.h"

/*
 * Becomes `account` for good. Unless `privileged`, has a container's usual capabilities and filter.
 */
int privileges_drop(const struct account *account, bool privileged, struct fcvm_error *err);
