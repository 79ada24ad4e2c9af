#pragma once

#include "core/error.h"
#include "core/list.h"

/*
 * Appends the words of a command line. Plain words, with a shell's quotes and backslashes, need no
 * shell in the image. A line with anything else of the shell's language becomes /bin/sh -c LINE.
 */
int fcvm_split_command_line(const char *line, struct fcvm_list *words, struct fcvm_error *err);
