/* Reading what an engine has set up in the network namespace that the caller is in. */
#pragma once

#include "core/buffer.h"
#include "fcvm-net/device.h"

struct survey {
	unsigned mtu; /* the smallest, or 0 if no interface has an address */
	bool has_ipv6;
};

/* Fills in a zeroed `survey`. Appends the MTU, and the ADDRESS and ROUTE fields of all interfaces
 * but the loopback and `tap`.
 */
int survey_make(struct nl_sock *socket, const char *tap, struct survey *survey,
		struct fcvm_buffer *fields, struct fcvm_error *err);

/* Appends a further route, to one IPv4 address. */
void survey_add_route(const char *address, uint8_t table, const char *source,
		      struct fcvm_buffer *fields);

/* The port of a server at that IPv4 address, or 0. `protocol` is "tcp" or "udp". */
unsigned survey_find_port(const char *protocol, const char *address);
