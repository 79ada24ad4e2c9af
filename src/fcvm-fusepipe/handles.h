/* The files and directories that the client has open. */
#pragma once

#include <stdatomic.h>

#include "file.h"
#include "listing.h"

#define MAX_HANDLES 65536

/* The kernel's __FMODE_EXEC, among the flags of a file that it opens to run. */
#define OPENED_TO_RUN 0x20

struct handle {
	uint64_t id, node;
	int fd; /* negative if it could not be restored */
	int flags;
	int client_flags; /* as its process opened it */
	off_t known_size; /* when it was opened, or the client was last told */
	unsigned users;
	atomic_bool has_tried_flock, is_being_listed;
	struct old_listing old_listing;
};

/*
 * Takes the descriptor of `model`, which is `file` opened with its flags. If its id is 0, it is
 * given a new one.
 */
int handles_add(struct handle *model, const struct file *file);
void handles_remove(uint64_t id);

/* Keeps a handle open until it is put back. NULL if there is none. */
struct handle *handles_get(uint64_t id);
void handles_put(struct handle **slot);

/* The error for a request on `handle`, which may be NULL, or 0. */
int handle_check(const struct handle *handle);

/* True if the client has the node open to run it. */
bool handles_run(uint64_t node);

uint64_t handles_highest(void);

#define AUTO_HANDLE(name, id) FCVM_CLEANUP(handles_put) struct handle *(name) = handles_get(id)
