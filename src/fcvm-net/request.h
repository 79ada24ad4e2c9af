/* The network that the command line asks for. */
#pragma once

#include "cli/command.h"
#include "secrets.h"
#include "store/netdir.h"

#define MAX_HOST_PORTS 256

enum mode {
	MODE_NONE,
	MODE_ROOTLESS,
	MODE_BRIDGED,
};

struct request {
	enum mode mode;
	bool is_optional; /* having no network is better than failing */
	bool needs_tap;
	int64_t ready_fd;
	int snapshot_fd; /* the directory of the snapshot that --snapshot named, or -1 */

	struct fcvm_netdir named; /* the network that it joins, if this is open */
	uint64_t store_capabilities;

	struct fcvm_list mappings, exposed;
	bool skips_ports; /* they are only recorded */

	/* For a VM that starts again: the "config" of its last run, whose ports it would like. */
	cJSON *earlier;

	/* What is open of the host's loopback, whatever the limits below say. */
	bool opens_host;
	int host_ports[MAX_HOST_PORTS];
	size_t host_port_count;

	bool denies_host, limits_egress;
	struct fcvm_list destinations;

	struct secrets secrets;
};

extern struct request request;
extern const struct fcvm_option option_table[];

/* Takes `spec`, adds what a snapshot or the environment sets, and refuses what makes no sense. */
int request_complete(const struct fcvm_network_spec *spec, struct fcvm_error *err);

/* Appends what is open of the host's loopback, each as NETWORK[:PORT]. */
void request_list_host_destinations(struct fcvm_list *destinations);

/* A VM that is only being created, or opened for its files, meets no other member. */
static inline bool request_joins_hub(void)
{
	return request.named.fd >= 0 && !request.skips_ports;
}

/* Nor does it reach names. */
static inline bool request_has_gateway(void)
{
	return request.mode != MODE_NONE && !request.skips_ports && !request.named.is_internal &&
	       (request.limits_egress || request.secrets.specs.count > 0);
}

const char *mode_name(enum mode mode);
