/* The child's half of a spawn in a pod: from the fork to the command. */
#pragma once

#include "launch.h"

/*
 * As launch_command(). A first process closes `outcome_fd` once its container is made, and then
 * waits at its gate.
 */
_Noreturn void pod_enter(struct launch *launch, int outcome_fd);
