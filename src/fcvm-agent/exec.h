/* Further processes: inside the container, or beside it. */
#pragma once

#include "spawn.h"

/* It may change `process`. */
int exec_start(struct fcvm_process *process, struct spawned *ret, struct fcvm_error *err);
