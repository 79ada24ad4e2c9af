/* The DNS messages about a network's members. Queries come from a guest, and may be any bytes. */
#pragma once

#include <arpa/nameser.h>

#include "core/frame.h"
#include "store/netdir.h"

/* Every answer fits in a datagram that any client takes. */
struct dns_answer {
	uint8_t bytes[NS_PACKETSZ];
	size_t length;
};

/* False if the query is about no running member, and so is for a real name server. */
bool dns_answer_for_member(const struct fcvm_netdir *network, struct fcvm_bytes query,
			   struct dns_answer *ret);

/* Tells a client that its name server cannot be reached. False if that is no query. */
bool dns_refuse(struct fcvm_bytes query, struct dns_answer *ret);
