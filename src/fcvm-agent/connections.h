/* TCP connections between the guest and the outside. Without tcp_diag, none is seen. */
#pragma once

#include "core/base.h"

/* Call before a snapshot. A sweep after the restore would take a clone's first clients too. */
void connections_note(void);

/* In a clone: fails the noted ones, whose other ends are still the source's. */
void connections_reset(void);

/* The bytes of those that were closed which their other ends have not acknowledged. */
uint64_t connections_unsent(void);
