/*
 * On the full base, Podman makes the container. Its first process is this program, which calls
 * the agent, gets its streams and waits for its orders, as a container of the agent's own does.
 */
#pragma once

#include "spawn.h"

#define PODMAN_LAUNCH_OPTION "--launch"

/*
 * For the child that would have been the container. It has Podman make that, passes `launch` on,
 * and exits with the container's status.
 */
_Noreturn void podman_run(const struct launch *launch, int outcome_fd);

/* For the container's first process. */
_Noreturn void podman_launch(void);
