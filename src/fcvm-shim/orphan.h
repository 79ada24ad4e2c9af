/*
 * A stock shim whose proxy has died. containerd takes it for dead and would never end it. Killing
 * it leaves what any dead shim leaves, which containerd knows how to clean up. These need the lock.
 */
#pragma once

#include "sockets.h"

bool orphan_exists(const struct sockets *sockets);

/* Also removes the sockets. */
void orphan_kill(const struct sockets *sockets);

/* The same for a new stock shim for which no proxy could be started. */
void orphan_kill_new(const struct sockets *sockets);
