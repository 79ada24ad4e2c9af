/* What --publish takes. */
#pragma once

#include "text/destination.h"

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
	struct fcvm_port_range host, guest;
};

/* [[ADDRESS:][HOST]:]GUEST[/PROTOCOL] */
int mapping_parse(const char *text, struct mapping *ret, struct fcvm_error *err);

/* ADDRESS:PORT/PROTOCOL */
int destination_parse_server(const char *text, struct fcvm_destination *ret,
			     struct fcvm_error *err);

static inline unsigned port_range_length(struct fcvm_port_range range)
{
	return range.last - range.first + 1U;
}

static inline const char *protocol_name(int type)
{
	return type == SOCK_STREAM ? "tcp" : "udp";
}
