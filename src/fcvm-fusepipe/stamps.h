/*
 * A stamp for each file and directory that the client has come upon, which tells whether it has
 * changed since. A directory's also covers the names that were missing from it.
 */
#pragma once

#include "core/error.h"
#include "core/frame.h"
#include "file.h"

/* From now on they are kept. */
void stamps_begin(int root);
bool stamps_are_kept(void);

/* Under the lock of the nodes. `path` is NULL if it could not be spelt. */
void stamps_add(const char *path, const struct file *file);

/* Writes them as frames of a state, and keeps no more. Fails with -EAGAIN if one is in doubt. */
int stamps_save(int fd);

/* Fails with -ESTALE if the file of such a frame has changed. */
int stamps_check(int root, struct fcvm_bytes fields, struct fcvm_error *err);
