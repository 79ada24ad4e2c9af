/* Named networks in the store. member.h has the addresses and names in one. */
#pragma once

#include "store/record.h"
#include "store/store.h"
#include "text/address.h"
#include "text/parse.h"

/* Each network is a world of its own, so all can have the same addresses. */
#define FCVM_USUAL_SUBNET "10.213.0.0/22"

/* In a network's directory, while it has a running member. */
#define FCVM_NETDIR_HUB_SOCKET "hub.sock"
#define FCVM_NETDIR_DOOR_SOCKET "door.sock"

struct fcvm_netdir {
	int fd;
	char name[FCVM_MAX_NAME_LENGTH + 1];
	cJSON *record;
	struct fcvm_address subnet;
	bool is_internal;
};

#define FCVM_NETDIR_INIT                                                                           \
	{                                                                                          \
		.fd = -1                                                                           \
	}

struct fcvm_netdir_order {
	const char *subnet; /* may be NULL */
	bool is_internal;
	struct fcvm_list labels;
};

/* True for the words that --network takes for a mode, which no network can be called. */
bool fcvm_is_network_mode(const char *word);

/* Fails with -EEXIST. */
int fcvm_netdir_make(const struct fcvm_store *store, const char *name,
		     const struct fcvm_netdir_order *order, struct fcvm_error *err);

/* Fails with -ENOENT. The caller closes `network` even then. */
int fcvm_netdir_open(const struct fcvm_store *store, const char *name, struct fcvm_netdir *network,
		     struct fcvm_error *err);
void fcvm_netdir_close(struct fcvm_netdir *network);

/* Keeps others from joining or removing it, until the returned descriptor is closed. */
int fcvm_netdir_lock(const struct fcvm_netdir *network, struct fcvm_error *err);

/* The address `offset` places into its subnet. The first is the hub's. */
struct fcvm_address fcvm_netdir_address(const struct fcvm_netdir *network, uint32_t offset);

/* True if the VM with that record has an address there, whether it runs or not. */
bool fcvm_netdir_has_vm(const struct fcvm_netdir *network, const cJSON *vm_record);

/* Its record, with its name and those of `vm_records` that are in it. The caller frees it. */
cJSON *fcvm_netdir_describe(const struct fcvm_netdir *network, const cJSON *vm_records);

/* Fails with -EBUSY while a VM has an address there. */
int fcvm_netdir_discard(const struct fcvm_store *store, const char *name, struct fcvm_error *err);

#define FCVM_AUTO_NETDIR FCVM_CLEANUP(fcvm_netdir_close)
