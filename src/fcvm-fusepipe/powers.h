#pragma once

#include "core/error.h"

/* Leaves the process the capabilities that serving files takes. Call while it has one thread. */
int powers_settle(struct fcvm_error *err);
