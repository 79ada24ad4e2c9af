/*
 * The health check: a request or a command, again and again. It runs in the guest, where it needs
 * no network and outlives snapshots, and the host hears only of changes.
 */
#pragma once

#include "core/link.h"

/* Takes the fields of a CHECK_HEALTH frame. */
int health_start(struct fcvm_link *link, struct fcvm_bytes fields, struct fcvm_error *err);

/* Tells a new host what the last one knew. */
void health_repeat(void);

/* Does what is due. Returns when the loop must wake next: never, if there is no check. */
int64_t health_watch(struct fcvm_loop *loop);
