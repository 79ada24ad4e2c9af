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

/* These do nothing for a destination that is not guarded, so a wide one opens nothing. */
int blocklist_open(const struct router *router, const struct fcvm_destination *destination,
		   struct fcvm_error *err);
int blocklist_open_all(const struct router *router, const struct fcvm_list *texts,
		       struct fcvm_error *err);

/* Opens a `version` of the VM's list, and closes the one before it. */
int blocklist_replace(const struct router *router, unsigned version, const struct fcvm_list *texts,
		      const struct fcvm_list *earlier, struct fcvm_error *err);
