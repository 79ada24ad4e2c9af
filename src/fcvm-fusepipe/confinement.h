#pragma once

#include "core/error.h"

/*
 * Leaves the process what serving the export takes, and the use of the directory `workplace` unless
 * that is negative. Call while it has one thread.
 */
int confinement_enter(int workplace, struct fcvm_error *err);
