/* Network devices, through libnl. A socket stays in the namespace that it was opened in. */
#pragma once

#include <netlink/addr.h>
#include <netlink/netlink.h>

#include "core/error.h"

#define LOOPBACK_DEVICE "lo"

static inline void netlink_put_address_at(struct nl_addr **address)
{
	nl_addr_put(*address);
}

static inline void netlink_put_object_at(void *object)
{
	nl_object_put(*(struct nl_object **)object);
}

#define NETLINK_AUTO_ADDRESS FCVM_CLEANUP(netlink_put_address_at)
#define NETLINK_AUTO_OBJECT FCVM_CLEANUP(netlink_put_object_at)

int netlink_open(struct nl_sock **ret_socket, struct fcvm_error *err);

/* Turns a result of libnl into ours. */
int netlink_check(int result, const char *what, const char *object, struct fcvm_error *err);

/*
 * The steps of setting a device up. After a failure the further ones do nothing, so the caller
 * takes them all and looks at `result` once. Addresses are text.
 */
struct device {
	struct nl_sock *socket;
	const char *name;
	struct fcvm_error *err;
	int index;
	int result;
};

/* The loopback device, which must be up already. */
struct device device_loopback(struct nl_sock *socket, struct fcvm_error *err);

/* Brings it up. An `mtu` of 0 or a `mac` of NULL leaves that as it is. */
struct device device_raise(struct nl_sock *socket, const char *name, unsigned mtu, const char *mac,
			   struct fcvm_error *err);

/* It then sends each frame to its own address, and not to a neighbour's. */
void device_stop_asking(struct device *device);
void device_add_address(struct device *device, const char *address);

/* A permanent one: it is never stale, and does not count against the host's small table. */
void device_add_neighbour(struct device *device, const char *address, const char *mac);

/* `gateway` is NULL for what is on the link itself. */
void device_add_route(struct device *device, const char *destination, const char *gateway);

/* To what is on the link, in place of any route to it through another device. */
void device_replace_route(struct device *device, const char *destination);
void device_add_route_to_table(struct device *device, const char *destination, uint32_t table);

/* Whoever sends to a part of `network` that has no route of its own is told so. */
void device_add_dead_end(struct device *device, const char *network);

/* Makes all of `network` this namespace's own, for lookups in `table`. */
void device_add_local_route(struct device *device, const char *network, uint32_t table);

/* Makes a pair whose `peer` is in this process's namespace, wherever the socket is. */
int device_add_veth(struct nl_sock *socket, const char *name, const char *peer,
		    struct fcvm_error *err);

/* Whoever has it open keeps it. */
int device_move(struct nl_sock *socket, const char *name, int namespace_fd, const char *new_name,
		struct fcvm_error *err);

void device_remove(struct nl_sock *socket, const char *name);

/* Each is 0 if there is no such device. */
unsigned device_mtu(struct nl_sock *socket, int index);
uint64_t device_bytes_sent(struct nl_sock *socket, const char *name);
