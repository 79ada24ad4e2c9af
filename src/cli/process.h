/* What a program that lives long does to its own process. */
#pragma once

#include "core/base.h"

/* Puts /dev/null in place of the standard streams. */
void cli_close_streams(void);

/* For --ready-fd, which is negative if unused. Silence there means that the process was killed. */
void cli_announce_failure(int ready_fd, int status);

/* Raises the limit on descriptors as far as the user may. */
void cli_allow_many_files(void);
