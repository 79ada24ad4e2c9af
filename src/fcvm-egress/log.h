/* Writing the VM's network log, from any thread. */
#pragma once

#include "core/base.h"

/* Takes `fd`, and goes on after the last run's events. */
void log_open(int fd);

/* One that repeats the last within a second is left out. A full disk stops no connection. */
void log_event(const char *format, ...) FCVM_PRINTF(1, 2);
