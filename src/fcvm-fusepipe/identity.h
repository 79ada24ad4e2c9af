/*
 * A file's owner, mode and kind as the client sees them. The host's file has as much of that as is
 * possible and safe, and a record has the rest.
 */
#pragma once

#include "file.h"

struct stat identity_show(const struct file *file);

/* The mode, with its kind, to make the host's file with. */
mode_t identity_host_mode(mode_t mode);

/* Makes the owner, mode and device of `wanted` what is shown, and brings `file` up to date. */
int identity_set(struct file *file, const struct stat *wanted);

/* `mode` without the bits that a write or a new owner takes away. */
mode_t identity_without_privileges(mode_t mode);
int identity_drop_privileges(struct file *file);
