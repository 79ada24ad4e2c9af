/* IP addresses and networks as users type them. */
#pragma once

#include <netinet/in.h>

#include "core/error.h"

struct fcvm_address {
	sa_family_t family;
	union {
		struct in_addr v4;
		struct in6_addr v6;
	};
	uint8_t prefix_length; /* all of its bits, unless it is a network */
};

struct fcvm_address_text {
	char text[INET6_ADDRSTRLEN + 16];
};

/* One address of either family. An IPv6 one may be in brackets. */
int fcvm_address_parse(const char *text, struct fcvm_address *ret, struct fcvm_error *err);

/* The same, or ADDRESS/LENGTH. The bits beyond the length are cleared. */
int fcvm_network_parse(const char *text, struct fcvm_address *ret, struct fcvm_error *err);

/* The same for a constant of the program's own. */
struct fcvm_address fcvm_network_of(const char *text);

/* Of no family, unless `address` is of IPv4 or IPv6. It may be NULL. */
struct fcvm_address fcvm_address_of_socket(const struct sockaddr *address);

/* With "/LENGTH" if it is a network. */
struct fcvm_address_text fcvm_address_format(const struct fcvm_address *address);

/* ADDRESS:PORT, where an IPv6 address gets brackets. */
struct fcvm_address_text fcvm_format_endpoint(const char *address, unsigned port);

/* Whether all of `part`, an address or a network, lies in `network`. */
bool fcvm_network_contains(const struct fcvm_address *network, const struct fcvm_address *part);

bool fcvm_address_is_loopback(const struct fcvm_address *address);
bool fcvm_address_is_wildcard(const struct fcvm_address *address);

/*
 * Turns an address by which the host knows itself into the one by which a guest knows the host's
 * loopback. Returns 1 if it has, and 0 for any other address. Fails for one such as 127.0.0.2,
 * since the guest would reach 127.0.0.1 in its place.
 */
int fcvm_address_for_guest(struct fcvm_address *address, struct fcvm_error *err);
