/* A function that runs in a process of its own, which can be confined while its parent is not. */
#pragma once

#include "core/error.h"

typedef int cli_task_function(void *object, struct fcvm_error *err);

/* Returns a descriptor for the next function. The task ends with this process. */
int cli_task_start(cli_task_function *function, void *object, struct fcvm_error *err);

/* Takes that descriptor, waits for the task, and returns its result. */
int cli_task_finish(int task, struct fcvm_error *err);

/* Both. */
int cli_task_run(cli_task_function *function, void *object, struct fcvm_error *err);
