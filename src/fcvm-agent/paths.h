/* Mounts on the paths of a container. These fail as system calls do, unless they take `err`. */
#pragma once

#include "core/error.h"

/* Returns a copy of the mount at `path`, which stays in reach when the root has changed. */
int path_detach(const char *path);
int path_attach(int tree, const char *target);

/* Sees to it that `target` is there to mount on, as a file or as a directory. */
int path_prepare(const char *target, bool is_file, struct fcvm_error *err);

/* These make it read-only, and make it seem empty. */
int path_protect(const char *path);
int path_mask(const char *path);

/* As open(2), but it follows no link, and so reaches nothing outside `root`. */
int path_open_beneath(int root, const char *path, int flags);
