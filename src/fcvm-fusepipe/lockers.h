/*
 * The client's processes that have locks of fcntl(2). Each gets an open file description of its own
 * for each file, so that its locks hold against the others as against the host.
 *
 * The users of some databases share a mapping of one file, and a mapping is coherent only within
 * one kernel. Each user shows its presence by a read lock on one byte of that file. So the client
 * gets that byte all to itself or not at all, and its processes share another in its place.
 */
#pragma once

#include <fcntl.h>

#include "handles.h"

struct locker {
	struct locker *next;
	uint64_t node, id, handle;
	pid_t pid;
	int fd;
	int claim;	   /* a copy of the description that holds a presence byte, or negative */
	unsigned attempts; /* that are under way */
};

/*
 * Begins an attempt on `range`, which it may move. Returns a copy of the descriptor to lock. Even
 * after a failure, a `*ret_locker` that is set has to leave.
 */
int lockers_join(const struct handle *handle, uint64_t id, struct flock *range,
		 struct locker **ret_locker);
void lockers_leave(struct locker *locker);

/* True if `range`, as it was moved, stands in for a presence byte. */
bool lockers_is_stand_in(const struct flock *range);

/* From what is locked on the host back to what the client asked for. */
void lockers_move_back(struct flock *range);

/* As F_GETLK. The holder's pid is 0 if that is none of the client's processes. */
int lockers_find_obstacle(const struct handle *handle, uint64_t id, struct flock *range);

void lockers_drop(uint64_t node, uint64_t id);
void lockers_drop_handle(uint64_t handle);
bool lockers_exist(void);

/* For saving, while no request is served. */
const struct locker *lockers_first(void);
