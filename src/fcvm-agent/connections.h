/* TCP connections between the guest and the outside. Without tcp_diag, none is seen. */
#pragma once

#include "core/frame.h"

/* Call before a snapshot. A sweep after the restore would take a clone's first clients too. */
void connections_note(void);

/* In a clone: fails the noted ones, whose other ends are still the source's, but for those to the
 * network that a PEERS field names. */
void connections_reset(struct fcvm_bytes kept_peers);

/* The bytes of those that were closed which their other ends have not acknowledged. */
uint64_t connections_unsent(void);

/* The port of a server that listens on the card's usual address alone, or 0. */
unsigned connections_find_bound_port(void);
