/* Bringing a container's root and bind mounts from the host into its VM. */
#pragma once

#include "config/config.h"
#include "container.h"
#include "ops/subprocess.h"

struct shares {
	struct fcvm_buffer holds; /* descriptors: the VM has each share while its own is open */

	/* Those that this container has started. Other containers may go on using them. */
	struct fcvm_buffer servers; /* of struct fcvm_subprocess */
	int root_server;	    /* the pidfd of one of them, or -1 */
};

#define SHARES_INIT                                                                                \
	{                                                                                          \
		.root_server = -1                                                                  \
	}

/* Settles what each bind mount becomes, and refuses what a VM cannot have. Starts nothing. A
 * relative path starts at `bundle`. */
int shares_check(struct config *config, int bundle, struct fcvm_error *err);

/* Gives each its share. The servers start in this process's cgroup. */
int shares_open(struct shares *shares, const struct container *container, struct config *config,
		int bundle, struct fcvm_error *err);

/* If a server has ended, sets its last words in `err`, as they say more than the guest can. */
bool shares_explain_failure(const struct shares *shares, struct fcvm_error *err);

/* Returns once the root is free for the engine to unmount. */
void shares_close(struct shares *shares);
