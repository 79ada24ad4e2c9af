/*
 * A member of a pool, until it is claimed. Its container is held, so the workload does not run. The
 * guest first rehearses a command, and then the network rests, and the VMM if it can.
 */
#pragma once

#include "control/claim.h"
#include "start.h"

enum pooling_state {
	POOLING_OVER, /* it has been claimed, or never was a member */
	POOLING_RESTORING,
	POOLING_REHEARSING,
	POOLING_RESTING,
};

struct pooling {
	struct start *start;
	enum pooling_state state;
	int pool; /* the socket to it, which is closed once the claimed VM runs */
	bool has_news;
	struct session *rehearsal;
	struct fcvm_claim claim;
};

/* Takes `pool`, which is negative for any other VM. */
void pooling_init(struct pooling *pooling, struct start *start, int pool);
void pooling_watch(struct pooling *pooling, struct fcvm_loop *loop);

/*
 * Once its state is POOLING_OVER, the start goes on, and the caller's descriptors are in `claim`,
 * even if this has failed. It fails with -EPIPE if the pool has gone.
 */
int pooling_advance(struct pooling *pooling, struct fcvm_error *err);
void pooling_close(struct pooling *pooling);
