/*
 * The host's side of a bridged VM: a veth pair, and a table of NAT rules.
 *
 * Neither can be left behind. The pair goes with the VM's namespace, and the table belongs to a
 * socket, so that the kernel removes it with this process and nobody else can flush it.
 */
#pragma once

#include "lease.h"
#include "nft.h"
#include "ports.h"
#include "router.h"

/* The VM's end of the pair. */
#define VETH_DEVICE "veth0"

struct bridge {
	struct nl_sock *host;
	struct nft_ctx *nft;
	char table[32];
	unsigned mtu; /* the uplink's */
};

/* Call in the host's namespace. */
int bridge_open(struct bridge *bridge, struct lease *lease, struct fcvm_error *err);

/* Call in the VM's. */
int bridge_connect(struct bridge *bridge, const struct lease *lease, const struct router *router,
		   const struct ports *ports, struct fcvm_error *err);

/* Whether the kernel carries a port's connections, which then keep their source address. */
bool bridge_translates(const struct port *port);

/* Removes the ports' rules, which is quick. Removing the table is not. */
void bridge_withdraw_ports(const struct bridge *bridge);
void bridge_close(struct bridge *bridge);
