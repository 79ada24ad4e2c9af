/*
 * POSIX access control lists. The client's kernel enforces them, and leaves it to the server to
 * keep them in step with the mode and to pass them on. They name the client's users, so they are
 * kept under names that mean nothing to the host.
 */
#pragma once

#include "core/fusepipe.h"
#include "file.h"

bool acls_is_name(const char *name);

/* As getxattr(2). `room` may be 0. */
ssize_t acls_get(const struct file *file, const char *name, void *value, size_t room);

/* The list for access sets the mode too. */
int acls_set(struct file *file, const struct fcvm_fuse_request *request, const char *name,
	     const void *value, size_t size);

/* The mode of a new file: what the directory's default list leaves of `mode`, or else `umask`. */
mode_t acls_limit_mode(const struct file *directory, mode_t mode, mode_t umask);

/* Gives that file the default list, if there is one. */
int acls_pass_on(const struct file *directory, const struct file *file);
