/*
 * The two steps of a save for a fork. Where the VM's memory server can protect the memory, the
 * point's directory gets only a socket to that. Otherwise it gets what the VM has changed, as a
 * diff snapshot does.
 */
#pragma once

#include "save.h"

int fork_point_prepare(struct save *save, struct fcvm_error *err);

/* The save's record has a "fork" with the "parent" already. */
int fork_point_write(struct save *save, struct fcvm_error *err);

/* Drops a point that was prepared and not written, if there is one. */
void fork_point_abandon(struct save *save);
