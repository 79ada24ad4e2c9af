#pragma once

#include "core/error.h"

/* Leaves the process what serving the files under `root` takes. Call while it has one thread. */
int powers_settle(int root, struct fcvm_error *err);
