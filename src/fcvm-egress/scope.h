/* What kind of place an address is, as seen from the host. */
#pragma once

#include "text/address.h"

enum scope {
	SCOPE_PUBLIC,
	SCOPE_PRIVATE,
	SCOPE_HOST, /* one of its devices has it */
	SCOPE_LOOPBACK,
	SCOPE_GUARDED,
	SCOPE_NONE,
};

/* An IPv6 address that only wraps an IPv4 one is replaced by that. */
enum scope scope_of(struct fcvm_address *address);
