/* The full base: a whole system under systemd, in which the agent is a service. */
#pragma once

#include "core/error.h"

#define SYSTEM_SERVICE_OPTION "--service"

/* For PID 1 of a guest that has booted. Returns only if systemd cannot be started. */
int system_start(const char *transport, struct fcvm_error *err);

/* For the service: makes room in its cgroup for the container's. Returns that cgroup's path. */
const char *system_enter_service(struct fcvm_error *err);
