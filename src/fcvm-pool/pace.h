/*
 * When a pool starts its next member. A start takes a CPU from the clones that callers are waiting
 * for, so it waits for the claims to pause, or if the pool runs low for a CPU that has no work.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct pace {
	int64_t calm_ms;	    /* when the claims will have paused */
	int64_t quickest_start_ms;  /* 0 before the first member is ready */
	int64_t retry_ms, pause_ms; /* after a failure: until when, and for how long */
	int64_t looked_ms, idle_ms; /* when the CPUs' idle time was last read, and what it was */
};

/* Whether or not it got a member. */
void pace_note_claim(struct pace *pace);
void pace_note_start(struct pace *pace, int64_t took_ms);
void pace_note_failure(struct pace *pace);

/* Returns when to ask the second again. */
int64_t pace_deadline(const struct pace *pace, bool runs_low);
bool pace_allows_start(struct pace *pace, bool runs_low);
