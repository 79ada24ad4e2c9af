/* For --init and for health checks: a parent that passes signals on and reaps orphans. */
#pragma once

#include "core/error.h"

/* Forks, and returns only in the child. The parent exits with the child's status. */
int init_fork(bool has_terminal, struct fcvm_error *err);
