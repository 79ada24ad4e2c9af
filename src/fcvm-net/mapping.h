/* What --publish and --allow-egress take. */
#pragma once

#include "text/address.h"

struct port_range {
	uint16_t first, last;
};

enum mapping_place {
	MAPPING_USUAL, /* localhost, and the VM's own address */
	MAPPING_OWN,
	MAPPING_GIVEN,
};

struct mapping {
	enum mapping_place place;
	struct fcvm_address address;
	int type; /* SOCK_STREAM or SOCK_DGRAM */

	/* `host` is as long as `guest`, or a choice for its one port, or zeros for any. */
	struct port_range host, guest;
};

/* [[ADDRESS:][HOST]:]GUEST[/PROTOCOL] */
int mapping_parse(const char *text, struct mapping *ret, struct fcvm_error *err);

struct destination {
	struct fcvm_address network;
	struct port_range ports; /* zeros for all ports and protocols */
	int type;		 /* of those ports; 0 for both TCP and UDP */
};

/* NETWORK[:PORTS] */
int destination_parse(const char *text, struct destination *ret, struct fcvm_error *err);

/* ADDRESS:PORT/PROTOCOL */
int destination_parse_server(const char *text, struct destination *ret, struct fcvm_error *err);

static inline unsigned port_range_length(struct port_range range)
{
	return range.last - range.first + 1U;
}

static inline const char *protocol_name(int type)
{
	return type == SOCK_STREAM ? "tcp" : "udp";
}
