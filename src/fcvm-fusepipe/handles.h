/* The files and directories that the client has open. */
#pragma once

#include "file.h"

#define MAX_HANDLES 65536

struct handle {
	uint64_t id, node;
	int fd; /* negative if it could not be restored */
	int flags;
	unsigned users;
};

/* Takes `fd`, which is `file` opened with `flags`. An `id` of 0 is for a new one. */
int handles_add(uint64_t *id, uint64_t node, const struct file *file, int fd, int flags);
void handles_remove(uint64_t id);

/* Keeps a handle open until it is put back. NULL if there is none. */
struct handle *handles_get(uint64_t id);
void handles_put(struct handle **slot);

/* The error for a request on `handle`, which may be NULL, or 0. */
int handle_check(const struct handle *handle);

uint64_t handles_highest(void);

#define AUTO_HANDLE(name, id) FCVM_CLEANUP(handles_put) struct handle *(name) = handles_get(id)
