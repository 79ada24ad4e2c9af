/* What a new volume starts with. These work among the container's files, before any is covered. */
#pragma once

#include "core/error.h"

/*
 * Gives the empty directory `tree` the owner and mode that the image has at `place`, and the files
 * too unless `busybox` is negative. `limit` names the option that bounds its room.
 */
int seed_files(int tree, const char *place, int busybox, const char *limit, struct fcvm_error *err);

/* If the image has nothing at `place`, root's `tree` goes to `user`, if any, as in Podman. */
int seed_owner(int tree, const char *place, const char *user, struct fcvm_error *err);
