/*
 * What a runner asks of the server of a family of forks, through a client that leads to one.
 * fcvm-uffd(1) has the protocol. Each call waits for its answer.
 */
#pragma once

#include "control/memory_client.h"

/* Starts a server, `program`, for a new family whose first VM runs on `snapshot`. */
int fcvm_forks_start_server(const struct fcvm_snapshot *snapshot, const char *program,
			    struct fcvm_memory_client *client, struct fcvm_error *err);

/* Either of these sets the client's handle and delivery. */

/* Has the memory as a file to map, whose pages siblings share. */
int fcvm_forks_share(struct fcvm_memory_client *client, struct fcvm_error *err);

/* Has it through userfaultfd, with the socket in `dirfd`. The rest is for such a VM. */
int fcvm_forks_use_uffd(struct fcvm_memory_client *client, int dirfd, struct fcvm_error *err);

static inline bool fcvm_forks_can_protect(const struct fcvm_memory_client *client)
{
	return client->requests >= 0 && client->delivery == FCVM_DELIVERY_UFFD;
}

/* Begins a fork point while the VMM, which is our child, runs. */
int fcvm_forks_begin(const struct fcvm_memory_client *client, int vmm_memory,
		     struct fcvm_error *err);
void fcvm_forks_cancel(const struct fcvm_memory_client *client);

/*
 * Fixes the point while the VMM is paused. Until the other end of the pipe `hold` closes, others
 * get it from fcvm_memory_client_connect() on `dirfd`.
 */
int fcvm_forks_fix(const struct fcvm_memory_client *client, int dirfd, int hold,
		   struct fcvm_error *err);

/* Returns when no fork needs the VMM any more. */
int fcvm_forks_save_shared(const struct fcvm_memory_client *client, struct fcvm_error *err);

/* For a VM of either kind: writes a pack of what it started with, less the family's layers. */
int fcvm_forks_write_layer(const struct fcvm_memory_client *client, int fd, struct fcvm_error *err);
