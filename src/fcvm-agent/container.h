/*
 * The container's first process. It is made at boot and stands by, with its namespaces and mounts,
 * until it is told what to run. So a VM that is restored from before that has little left to do.
 */
#pragma once

#include "spawn.h"

int container_prepare(bool by_podman, struct fcvm_error *err);

/* Takes `process`, which execs inherit from. `fields` is the same, encoded. */
int container_start(struct fcvm_process *process, struct fcvm_bytes fields, struct spawned *ret,
		    struct fcvm_error *err);

/*
 * Where there are mounts, the workload waits for this. With a `failure` that is not empty, it ends.
 */
void container_release(const char *failure);

/* NULL until it has started. */
const struct fcvm_process *container_workload(void);

/* True from when the kernel begins to kill the container's other processes. */
bool container_is_ending(void);

/* The way into its namespaces. */
int container_pidfd(void);
