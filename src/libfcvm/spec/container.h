/* From the options that shape a container to what the agent is sent. */
#pragma once

#include "core/container_order.h"
#include "spec/spec.h"

/*
 * Fills in a zeroed `order`, all but its cgroup's settings. It checks each value again, since a
 * record may have supplied it.
 */
int fcvm_container_apply(const struct fcvm_container_spec *spec, struct fcvm_container_order *order,
			 struct fcvm_error *err);

/* True if a container with this command is to be made ready for systemd. */
bool fcvm_container_runs_systemd(const struct fcvm_container_spec *spec, const char *program);
