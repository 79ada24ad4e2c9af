/*
 * The agent never reads, writes or closes a job's pipe or terminal. The kernel holds the lock of
 * one while it waits for a page of a volume or for what splice(2) is to move, and O_NONBLOCK is no
 * help against a lock. So the threads of a helper process pump each stream to a pipe that only the
 * agent has.
 */
#pragma once

#include "core/channel.h"

int pumps_start(struct fcvm_error *err);

/* False once the helper has gone, and with it the streams of every job. */
bool pumps_watch(struct fcvm_loop *loop);

/*
 * Puts non-blocking pipes in place of those of `streams` that are open. Returns a descriptor that
 * controls their pumps, or -1. Closing it makes them let go of the job's streams.
 */
int pumps_interpose(int streams[FCVM_STREAM_COUNT]);

/*
 * The job has ended: its outputs end after what it wrote, and what its children write later is
 * discarded. Closes `control`.
 */
void pumps_finish(int *control);
