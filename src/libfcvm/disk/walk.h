/* A look at every file of a tree that may be of any depth, and may change meanwhile. */
#pragma once

#include <sys/stat.h>

#include "core/base.h"

struct fcvm_walk {
	/* Returns a negative errno to end the walk, or 1 to enter the file if it is a directory. */
	int (*visit)(const struct stat *status, void *context);
	void *context;
	int64_t missed; /* directories that could not be read to their end */
};

/*
 * Visits `path` and all beneath it, and follows no symbolic link. What has vanished is passed over.
 * Fails only for want of memory or descriptors, or if `visit` does.
 */
int fcvm_walk_tree(int dirfd, const char *path, struct fcvm_walk *walk);
