/* The VM's network, which fcvm-net has made: what the record and the guest are to know of it. */
#pragma once

#include "control/claim.h"
#include "core/loop.h"
#include "origin.h"
#include "text/address.h"

struct network {
	int keeper;	 /* negative if there is no network */
	const char *tap; /* NULL if there is no device */
	bool has_ports, has_gateway, has_failed;
	cJSON *details;		     /* the "network" member of the VM's config, which owns it */
	struct fcvm_buffer identity; /* its fields of an IDENTITY frame */
	struct fcvm_error failure;
};

/* The socket that fcvm-net has left to this process, or -1. */
int network_find_keeper(void);

/* Takes `keeper`, even if it fails. */
int network_init(struct network *network, int keeper, struct fcvm_error *err);

/*
 * Sets the network's members of `config`, which may be those of a clone's source. The ports of
 * `name_servers` are opened.
 */
int network_join(struct network *network, const struct fcvm_list *name_servers,
		 const struct origin *origin, cJSON *config, struct fcvm_error *err);

/* Fills in `identity`. */
int network_compose_identity(struct network *network, const struct fcvm_spec *spec,
			     const struct origin *origin, struct fcvm_error *err);

/* True if its list of destinations has a name. */
bool network_lists_names(const struct network *network);

/* False if --no-host-access keeps the guest from this port of the host's loopback. */
bool network_may_reach_host(const struct network *network, unsigned port);

/*
 * Opens the port of a server that the user has named, if it is on the host's loopback or
 * link-local. `address` is the guest's for it. Call before network_raise().
 */
void network_allow(struct network *network, const struct fcvm_address *address, unsigned port,
		   const char *protocol);

/* Gives the keeper of a VM that has a gateway its log and its socket, in the VM's directory. */
int network_lend_files(const struct network *network, int dirfd, struct fcvm_error *err);

/* Passes the sockets of a claim on to the keeper, and notes their ports in `config`. */
void network_take_ports(struct network *network, struct fcvm_claim *claim, cJSON *config);

/* Has the keeper apply the list that `fcvm update` has sent it. The caller frees `ret_list`. */
int network_update(struct network *network, cJSON **ret_list, struct fcvm_error *err);

/* True if anything from outside has been let through to a published port, or if in doubt. */
bool network_has_had_client(struct network *network);

/* Waits until the keeper has done it, and otherwise sets `has_failed`. */
void network_ask(struct network *network, const char *request);

/* Call once the VMM has opened the TAP device. */
void network_raise(struct network *network);

/* A keeper that speaks unasked has failed. */
void network_watch(struct network *network, struct fcvm_loop *loop);

/* For one that `has_failed`. */
const struct fcvm_error *network_failure(struct network *network);

/* Lets in the clients of published ports, who have been waiting so far. */
void network_open_ports(const struct network *network);

/* Asks that what the guest has sent be delivered, even after its end. */
void network_linger(const struct network *network);

/* Returns when the ports are free. */
void network_leave(struct network *network);
