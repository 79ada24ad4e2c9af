/* What systemd needs as a container's first process. It is what Podman's --systemd gives. */
#pragma once

#include "core/process.h"
#include "spec/spec.h"

/* If `workload` is systemd, gives it its cgroup, its variable and its stop signal. */
int systemd_prepare(struct fcvm_spec *spec, struct fcvm_process *workload, struct fcvm_error *err);

/* Adds a tmpfs at each place that a boot expects to be empty, unless something is mounted there. */
int systemd_add_mounts(struct fcvm_mounts *mounts, struct fcvm_error *err);

/* True for a VOLUME that images declare for Docker's sake, and that would hide the cgroup. */
bool systemd_needs_bare(const char *volume);
