/* What a program that lives long does to its own process. */
#pragma once

#include "core/base.h"

/* Puts /dev/null in place of the standard streams. */
void cli_close_streams(void);

/* Raises the limit on descriptors as far as the user may. */
void cli_allow_many_files(void);

/*
 * Makes the namespaces of `flags` under a new user namespace. The user keeps their own ids, so a
 * program that they execute has no capabilities and finds its files. Returns a negative errno.
 */
int cli_unshare_as_user(int flags);
