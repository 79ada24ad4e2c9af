/*
 * Keeps all of a user's servers together to a part of one of inotify's limits, so that editors and
 * the like still get theirs. A share is a lock on one byte of the limit's file, and so it goes with
 * its holder. Two servers may take the same one at once, which only loosens the count a little.
 */
#pragma once

#include <sys/types.h>

#include "core/buffer.h"

struct quota {
	int fd;
	off_t start;	     /* of this user's bytes */
	size_t limit, taken; /* in shares */
	struct fcvm_buffer held;
};

/* The names are of the machine's limit and of the user namespace's. On failure the limit is 0. */
void quota_open(struct quota *quota, const char *name, const char *name_in_namespace, size_t unit);

/* False if the first `ceiling` shares are all taken. */
bool quota_take(struct quota *quota, size_t ceiling);
void quota_give_back(struct quota *quota);
