/*
 * What no guest reaches unless it has been opened: the host's loopback, link-local addresses, and
 * clouds' metadata services.
 *
 * Every VM has this, so it is made of routes and routing rules, which need no library or module to
 * be loaded. The router takes the blocked addresses for its own. Nothing listens there, so the
 * kernel refuses each connection itself, and no packet for them can leave, whoever sent it. An
 * exception is a rule that passes over the router's own addresses.
 */
#pragma once

#include "mapping.h"
#include "router.h"

/* Call before the TAP device is up. */
int blocklist_apply(const struct router *router, struct fcvm_error *err);

/* Whether all of `network` is blocked, and may be opened. */
bool blocklist_covers(const struct fcvm_address *network);

/* Does nothing for a destination that it does not cover, so a wide one opens nothing. */
int blocklist_open(const struct router *router, const struct destination *destination,
		   struct fcvm_error *err);
