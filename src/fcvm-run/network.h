/* The VM's network, which fcvm-net has made: what the record and the guest are to know of it. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"
#include "text/json.h"

struct plan;

struct network {
	int keeper; /* negative if there is no network */
	bool has_ports, reaches_host;
	struct fcvm_buffer identity; /* its fields of an IDENTITY frame */
	struct fcvm_error failure;
};

/* The socket that fcvm-net has left to this process, or -1. */
int network_find_keeper(void);

/* Sets the network's members of `config`, which may be those of a clone's source. */
int network_join(struct network *network, cJSON *config, struct fcvm_error *err);

/* Lays the caller's proxy variables over the environment of the plan's process. */
int network_pass_proxies(struct plan *plan, struct fcvm_error *err);

/* True if anything from outside has been let through to a published port, or if in doubt. */
bool network_has_had_client(struct network *network);

/* Call once the VMM has opened the TAP device. */
int network_raise(struct network *network);

/* For when that has failed, or the keeper has spoken unasked. */
const struct fcvm_error *network_failure(struct network *network);

/* Lets in the clients of published ports, who have been waiting so far. */
void network_open_ports(const struct network *network);

/* Asks that what the guest has sent be delivered, even after its end. */
void network_linger(const struct network *network);

/* Returns when the ports are free. */
void network_leave(struct network *network);
