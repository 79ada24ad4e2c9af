/*
 * Bringing the mounts to rest, for a snapshot or for the VM's end: the container is frozen, what
 * the guest has cached is written out, and every request gets its answer. The agent goes on serving
 * all the while, since each step waits for its relays.
 */
#pragma once

#include "core/loop.h"

/* Does nothing if it has begun. */
void settle_begin(bool is_for_snapshot);

/* Takes the steps that are due. Returns when the loop must wake next. */
int64_t settle_watch(struct fcvm_loop *loop);

bool settle_has_begun(void);
bool settle_is_done(void);
void settle_end(void);
