#pragma once

#include "control/control.h"

/*
 * What a container uses, by its guest's word. Fails with -ENOENT if there is no such container, and
 * with -ESRCH if it has stopped.
 */
int oci_measure(const char *root, const char *id, struct fcvm_usage *ret, struct fcvm_error *err);
