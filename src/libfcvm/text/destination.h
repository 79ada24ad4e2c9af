/* Where a guest may connect: the items of --allow-egress, and the hosts of a secret. */
#pragma once

#include "core/list.h"
#include "text/address.h"

#define FCVM_MAX_HOST_LENGTH 253
#define FCVM_MAX_DESTINATIONS 4096

/* The kernel's routing rules, which open what is guarded, cannot name the one above it. */
#define FCVM_LAST_GUARDED_PORT 65534

struct fcvm_port_range {
	uint16_t first, last;
};

struct fcvm_destination {
	char name[FCVM_MAX_HOST_LENGTH + 1]; /* HOST, *.DOMAIN or *; empty for a network */
	struct fcvm_address network;
	struct fcvm_port_range ports; /* zeros for all ports and protocols */
	int type;		      /* of those ports; 0 for both TCP and UDP */
};

struct fcvm_destinations {
	struct fcvm_destination *items;
	size_t count;
};

/* PORT[-PORT] */
int fcvm_port_range_parse(const char *text, struct fcvm_port_range *ret, struct fcvm_error *err);

/* NETWORK[:PORTS] or NAME[:PORTS] */
int fcvm_destination_parse(const char *text, struct fcvm_destination *ret, struct fcvm_error *err);

/* Checks one value of --allow-egress, and appends its items. "none" has no item. */
int fcvm_destinations_split(const char *value, struct fcvm_list *texts, struct fcvm_error *err);

int fcvm_destinations_parse(const struct fcvm_list *texts, struct fcvm_destinations *ret,
			    struct fcvm_error *err);
void fcvm_destinations_free(struct fcvm_destinations *destinations);

bool fcvm_destination_has_port(const struct fcvm_destination *destination, unsigned port);

/* `name` is normal. A wildcard stands for one label or more. */
bool fcvm_destination_has_name(const struct fcvm_destination *destination, const char *name);

/*
 * Gives a host's name in lower case, and without a final dot. False for anything else, and so for
 * all that a resolver could take for an address.
 */
bool fcvm_normalize_host(const char *text, size_t length, char ret[FCVM_MAX_HOST_LENGTH + 1]);

/*
 * What only an item that lies within it opens, and no wider one: the host's loopback, link-local
 * addresses, and clouds' metadata services. It ends with NULL.
 */
extern const char *const fcvm_guarded_networks[];
bool fcvm_network_is_guarded(const struct fcvm_address *network);

#define FCVM_AUTO_DESTINATIONS FCVM_CLEANUP(fcvm_destinations_free)
