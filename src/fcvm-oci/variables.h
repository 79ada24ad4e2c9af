/* Comparing a container's variables with those that a running process was started with. */
#pragma once

#include "core/list.h"

/*
 * Appends the names in which they differ, but for those that an engine adds by itself. `home` is
 * what the process had for want of a HOME.
 */
void variables_compare(const struct fcvm_list *wanted, const struct fcvm_list *running,
		       const char *home, struct fcvm_list *names);
