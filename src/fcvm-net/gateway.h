/* fcvm-egress, as the keeper starts it and gives it its orders. */
#pragma once

#include "child/child.h"
#include "router.h"

/* Where the firewall sends what is meant for a stand-in. */
#define GATEWAY_PORT 1

struct gateway {
	struct fcvm_child process;
	int orders;
	int questions; /* the end that is for the name server */
};

#define GATEWAY_INIT                                                                               \
	{                                                                                          \
		FCVM_CHILD_INIT, -1, -1                                                            \
	}

/* Call in the host's namespace. It takes the request's secrets, and is not waited for. */
int gateway_start(struct gateway *gateway, struct fcvm_error *err);

/* Gives the request's secrets a certificate, unless they have one. */
int gateway_certify(struct gateway *gateway, struct fcvm_error *err);

/* Call in the VM's namespace. */
int gateway_listen(struct gateway *gateway, const struct router *router, struct fcvm_error *err);

/* `order` is EGRESS_PACKETS or EGRESS_LOG. `fd` stays the caller's. */
int gateway_give(struct gateway *gateway, const char *order, int fd, struct fcvm_error *err);

/* Tells it of the request's present list. If it `waits`, what that forbids has ended by then. */
int gateway_send_policy(struct gateway *gateway, bool waits, struct fcvm_error *err);

/* For when it has ended: says why, and fails. */
int gateway_lost(struct gateway *gateway, struct fcvm_error *err);

/* If it `lingers`, what the guest has sent is delivered first. */
void gateway_stop(struct gateway *gateway, bool lingers);
