/* Has the guest tell its disks' servers which blocks are free. */
#pragma once

#include "own_disks.h"
#include "sessions.h"

struct trims {
	struct own_disks *disks;
	struct sessions *sessions;
	struct session *running[1 + FCVM_MAX_DISKS]; /* for each disk */
};

enum trims_choice {
	TRIM_ALL,
	TRIM_LARGE,	 /* those that may give back much room */
	TRIM_LARGE_TOPS, /* those that have much to seal */
};

/* The guest syncs them first, so that all that it has deleted is free. */
void trims_begin(struct trims *trims, enum trims_choice choice);

/* Begins those that the servers have asked for. */
void trims_grant_wishes(struct trims *trims);

bool trims_are_running(const struct trims *trims);
