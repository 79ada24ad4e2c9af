/* TCP connections between the guest and the outside. Without tcp_diag, none is seen. */
#pragma once

#include "core/base.h"

/* Call before a snapshot. A sweep after the restore would take a clone's first clients too. */
void connections_note(void);

/* In a clone: fails the noted ones, whose other ends are still the source's. */
void connections_reset(void);

/* True while one that was closed has data that its other end has not acknowledged. */
bool connections_are_closing(void);
