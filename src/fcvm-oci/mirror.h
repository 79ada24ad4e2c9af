/*
 * The container's files as the stand-in's root. Podman copies files by entering the mount namespace
 * of what it takes for the container's process, and would otherwise write to the host's paths.
 */
#pragma once

#include "config/config.h"

/* For when the guest has made the mount points. What is only in the guest is empty and read-only.
 */
int mirror_enter(const struct config *config, int bundle, struct fcvm_error *err);
