/*
 * On a terminal the user may detach, and their shell then wants its child back while the VM runs
 * on. So the runner forks first, and what stays in the foreground only passes keys and signals on.
 */
#pragma once

#include "core/error.h"

/*
 * In the runner, returns with `*ret_leash` open. A byte on it means that the user has detached, and
 * its end without one that the other process was killed. In that one, returns the exit status at
 * the end. It closes its copy of `*runners_fd`, which may be a lock.
 */
int foreground_split(const char *detach_keys, int *runners_fd, int *ret_leash,
		     struct fcvm_error *err);
