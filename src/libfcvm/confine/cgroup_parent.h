/*
 * The control group that VMMs' groups are made in. Each group has one manager, so under systemd
 * that must lie in a unit with Delegate=yes.
 */
#pragma once

#include "core/error.h"
#include "core/list.h"

#define FCVM_CGROUP_VARIABLE "FCVM_CGROUP"

/* Gives its path, which the caller frees; or NULL if there is none. */
int fcvm_cgroup_choose_parent(char **ret_path, struct fcvm_error *err);

/* Adds the names of the controllers that a VMM's group would want there, and cannot have. */
void fcvm_cgroup_list_missing(const char *parent, struct fcvm_list *controllers);

/* Turns the controllers on. Processes of the parent's own, such as this one, move one level down.
 */
void fcvm_cgroup_prepare_parent(const char *parent);
