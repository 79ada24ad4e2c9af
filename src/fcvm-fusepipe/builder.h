/* Making files as a client would have, from a description: for a copy, or a volume's seed. */
#pragma once

#include "core/error.h"
#include "file.h"

/* Each level takes a descriptor, and a process may have no more than 1,024. */
#define MAX_TREE_DEPTH 500

struct model {
	const char *name;
	struct stat shown;
	const char *target; /* of a symbolic link */
};

/* Takes a directory on the same file system to work in, and confines the process. */
int builder_open(const char *workplace, struct fcvm_error *err);

/*
 * Makes an empty file of any kind, and returns 0. If one with the same number has been made, it
 * gives that another name and returns 1.
 */
int builder_make(int dirfd, const struct model *model, struct file *file);

/* Once it has its contents. Attributes come after this, as a new owner takes some away. */
int builder_finish(struct file *file, const struct model *model);

int builder_close(struct fcvm_error *err);
