/*
 * A named network's hub: a namespace that routes between a veth pair for each running member.
 *
 * No process is there for it. Each member's keeper holds it open, and all of them accept on one
 * socket, where they hand it to newcomers. So it goes with the last of them, however that ends.
 *
 * A call on that socket wakes every keeper. So the newcomer gives the one that answers a second
 * socket, the door, which later ones try first, for as long as that keeper answers there.
 */
#pragma once

#include "core/loop.h"
#include "router.h"
#include "store/netdir.h"

/* The VM's end of its pair. */
#define MEMBER_DEVICE "net0"

struct hub {
	int listener, user_namespace, net_namespace;
	int door;     /* if this keeper has it */
	int newcomer; /* whom it has answered on `listener`, and who may give it the door */
	struct nl_sock *socket;
	char device[16]; /* its end of this VM's pair, once there is one */
};

#define HUB_INIT                                                                                   \
	{                                                                                          \
		-1, -1, -1, -1, -1                                                                 \
	}

/* Moves this process into the hub, from where it is to make the VM's namespace. */
int hub_enter(struct hub *hub, const struct fcvm_netdir *network, struct fcvm_error *err);

/* For each turn of the loop, so that newcomers are handed the hub. */
void hub_watch(struct hub *hub, struct fcvm_loop *loop);

/* Call in the VM's namespace. */
int hub_connect(struct hub *hub, const struct fcvm_netdir *network, const struct router *router,
		const char *address, struct fcvm_error *err);

static inline bool hub_is_connected(const struct hub *hub)
{
	return hub->device[0];
}

/* Drops what the guest sends to other members, or stops that. */
int hub_cut_off(const struct fcvm_netdir *network, const struct router *router, bool is_cut_off,
		struct fcvm_error *err);

/* Takes no more newcomers. */
void hub_withdraw(struct hub *hub);

/* Frees the VM's place there at once, which its namespace's end may do only minutes later. */
void hub_disconnect(const struct hub *hub);
