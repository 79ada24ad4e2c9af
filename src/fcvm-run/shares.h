/*
 * The trees of the host that a pod's containers mount. Each is a stream between the guest and a
 * server that fcvm-oci has started, and lasts while a client or a container has it.
 */
#pragma once

#include "core/channel.h"

struct share {
	struct share *next;
	char *key; /* the same for the same files */
	struct fcvm_channel channel;
	unsigned holders;
};

struct shares {
	struct fcvm_link *link;
	struct share *first;
	uint32_t made_count;
};

/*
 * Holds the share that the SOURCE of a MOUNT names. If there is none, it makes one and takes
 * `*stream`, on which the caller is to start the server. Returns NULL for want of memory.
 */
struct share *shares_hold(struct shares *shares, struct fcvm_bytes order, int *stream);
void share_release(struct share *share);

int shares_receive(struct shares *shares, const struct fcvm_frame *frame);

/* Also frees those that the guest has dropped, so this is for between turns of the loop. */
void shares_watch(struct shares *shares, struct fcvm_loop *loop);

/* Ends their servers. No client may hold one any more. */
void shares_free(struct shares *shares);
