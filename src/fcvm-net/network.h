/* All the parts of one VM's network. */
#pragma once

#include "bridge.h"
#include "core/passing.h"
#include "firewall.h"
#include "gateway.h"
#include "hub.h"
#include "proposals.h"
#include "relay.h"
#include "resolver.h"
#include "slirp.h"
#include "text/json.h"

struct network {
	struct lease lease;
	struct ports ports;
	struct bridge bridge;
	struct slirp slirp;
	struct router router;
	struct firewall firewall;
	struct relay relay;
	int unreachable;

	/* For a member of a named network; for a VM with a list or secrets; and for either. */
	struct hub hub;
	struct gateway gateway;
	struct proposals proposals;
	struct resolver resolver;

	bool lingers; /* the guest ended of its own accord, and what it sent is to arrive */
};

#define NETWORK_INIT                                                                               \
	{                                                                                          \
		.lease.fd = -1, .slirp = { FCVM_CHILD_INIT, -1 }, .firewall.news = -1,             \
		.relay.epoll = -1, .unreachable = -1, .hub = HUB_INIT, .resolver.fd = -1,          \
		.gateway = GATEWAY_INIT, .proposals.listener = -1                                  \
	}

/* Makes what a VMM needs in order to start, and leaves this process in the VM's namespace. */
int network_create(struct network *network, struct fcvm_error *err);

/* Makes the ways out, while the VMM starts. */
int network_complete(struct network *network, struct fcvm_error *err);

/* Takes ADDRESS:PORT/PROTOCOL off the blocklist. The firewall's limits still apply. */
int network_allow(struct network *network, const char *server, struct fcvm_error *err);

/* Connects a member of a named network to the others, under that address. */
int network_admit(struct network *network, const char *address, struct fcvm_error *err);

/* Takes the two descriptors of FCVM_KEEPER_FILES. */
int network_take_files(struct network *network, struct fcvm_passed_fds *files,
		       struct fcvm_error *err);

/* Applies the list that was last proposed, if one was. After a failure the network must end. */
int network_update(struct network *network, struct fcvm_error *err);

bool network_may_have_had_client(const struct network *network);

/* As members of a VM's "config". */
cJSON *network_describe(const struct network *network);

/* Frees at once what another VM may ask for. */
void network_withdraw(struct network *network);

/* Does the slow rest. This process's end does the same, less gently. */
void network_destroy(struct network *network);
