/*
 * Joins each connection of containerd's to one of its own to the stock shim. A thread carries each
 * direction, and each Stats call has another, so that a slow guest delays nothing else.
 */
#pragma once

#include "sockets.h"

/* Takes `client`. The other two must last as long as the process. */
void relay_start(int client, const struct sockets *sockets, const char *runtime_root);

/* Once the stock shim has ended: waits a moment for its last responses to be passed on. */
void relay_drain(void);
