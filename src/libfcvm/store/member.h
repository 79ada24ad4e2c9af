/*
 * A VM's address and names in a network.
 *
 * They are one file, with a name on each line. It has a link in the VM's directory, and another in
 * the network's that is called after the address. So the address is the VM's for just as long as
 * the VM exists, however that goes. The names count only while a runner holds a lock on the file.
 */
#pragma once

#include "store/netdir.h"

#define FCVM_MAX_MEMBER_NAMES 256

/* For the directory of a new network. */
int fcvm_members_lay_out(int dirfd);

struct fcvm_member_order {
	int vm_fd;
	struct fcvm_list names; /* the VM's own first */
	const char *address;	/* if empty, the lowest that is free */
};

/* Returns the file, and gives the address. A VM that has been a member before keeps its file. */
int fcvm_member_claim(const struct fcvm_netdir *network, const struct fcvm_member_order *order,
		      struct fcvm_address *ret_address, struct fcvm_error *err);

/* Has its names resolve until `member_fd` is closed. */
int fcvm_member_announce(int member_fd);

/* Appends the names of the running member with that address, if there is one. */
void fcvm_member_names(const struct fcvm_netdir *network, struct in_addr address,
		       struct fcvm_list *names);

/* Finds up to `room` running members with that name, in any case. Returns how many. */
size_t fcvm_members_resolve(const struct fcvm_netdir *network, const char *name,
			    struct in_addr *found, size_t room);

/* True if any VM has an address there. The names of one are then in `names`. */
bool fcvm_members_find_any(const struct fcvm_netdir *network, struct fcvm_list *names);

/* Appends all that the VM with this record answers to, its own name first. */
void fcvm_member_list_names(const cJSON *vm_record, struct fcvm_list *names);
