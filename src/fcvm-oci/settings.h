/*
 * What the administrator has chosen. Engines pass on no environment that one can count on, so a
 * file has the variables. A container has no say in them.
 */
#pragma once

#include "core/error.h"

/* The size of a VM whose containers have no limits. */
#define SETTING_MEMORY "FCVM_OCI_MEMORY"
#define SETTING_CPUS "FCVM_OCI_CPUS"

/* The prefixes of the snapshots that a container may ask for. */
#define SETTING_SNAPSHOTS "FCVM_OCI_SNAPSHOTS"

/* True for an ordinary user, also in the user namespace in which Podman makes that one root. */
bool settings_are_rootless(void);

/* Puts the file's variables into this process's environment. */
int settings_load(struct fcvm_error *err);

/* Where the containers are kept if no --root is given. The caller frees it. */
char *settings_usual_root(void);
