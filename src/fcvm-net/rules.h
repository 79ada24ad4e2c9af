/* Routing rules, through libnl. These return its results. */
#pragma once

#include "device.h"
#include "mapping.h"

/* In the order in which they are tried. */
enum rule_priority {
	RULE_KERNELS, /* where a new namespace looks for its own addresses */
	RULE_MEMBERS,
	RULE_QUERIES,
	RULE_EXCEPTIONS,
	RULE_ODD_LIST, /* those of --allow-egress, by the number of the list */
	RULE_EVEN_LIST,
	RULE_PINGS,
	RULE_MARKED,
	RULE_OWN_ADDRESSES,
};

struct rule {
	enum rule_priority priority;
	uint32_t table; /* if 0, what it matches is refused */

	/* What it matches. Of these only the family of `to` is needed. */
	const char *device;
	struct fcvm_address from, to;
	uint8_t protocol;
	struct fcvm_port_range ports;
	uint32_t mark;
};

int rule_add(struct nl_sock *socket, const struct rule *rule);
int rule_remove(struct nl_sock *socket, const struct rule *rule);
