/* The DNS messages about members and listed names. Queries come from a guest, and may be any bytes.
 */
#pragma once

#include <arpa/nameser.h>

#include "core/frame.h"
#include "store/netdir.h"
#include "text/address.h"

/* Every answer fits in a datagram that any client takes. */
struct dns_answer {
	uint8_t bytes[NS_PACKETSZ];
	size_t length;
};

struct dns_sources {
	const struct fcvm_netdir *network; /* NULL unless the VM is a member */
	int gateway;			   /* the socket on which fcvm-egress is asked, or -1 */
};

/* False if the query is for the real `server` that it was sent to. Any thread may call it. */
bool dns_answer(const struct dns_sources *sources, const struct fcvm_address *server,
		struct fcvm_bytes query, struct dns_answer *ret);

/* Tells a client that its name server cannot be reached. False if that is no query. */
bool dns_refuse(struct fcvm_bytes query, struct dns_answer *ret);
