/* Running another program as a filter. A confined process no longer can. */
#pragma once

#include "core/buffer.h"

/*
 * Finds the program on PATH, gives it `input`, and appends what it prints to `answer`. Returns its
 * status as waitpid(2) gives it, or a negative errno.
 */
int helper_run(char *const *argv, const char *input, struct fcvm_buffer *answer);
