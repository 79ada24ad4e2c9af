/*
 * Raising the client's inotify events. Its kernel does so only for what is done through it. So a
 * helper there repeats each change of the host's, and the server answers that helper as if the
 * change were still to be made, and makes none. Those answers hold for no time, so that everyone
 * else asks again and gets the truth.
 */
#pragma once

#include "core/fusepipe.h"

struct replay_entry {
	uint64_t directory;
	const char *name; /* NULL if there is no such entry, or the server cannot see it */
	uint64_t node;	  /* that had the name before, or 0 */
};

/* These two only queue. `events` are inotify's. The root's own name is empty. */
void replay_add_change(uint64_t directory, const char *name, uint32_t events);
void replay_add_entries(uint32_t events, struct replay_entry from, struct replay_entry to);

/* Sends the next, unless the client is busy with one. */
void replay_send(void);

/*
 * Waits while the helper repeats an edit of that file, and returns true if it did. The kernel takes
 * the size in the helper's answer for the latest, however late it reads that. And the helper may
 * have the file open for writing, so that to run it would fail. So call this before granting a
 * lock, and between making a handle and answering.
 */
bool replay_make_way(uint64_t node);
bool replay_is_editing(uint64_t node);

/* For REPLAYED. */
void replay_finish(void);

/* For a request of the helper. False if it changes nothing, and is to be served as any other. */
bool replay_answer(const struct fcvm_fuse_request *request);
