/* Finding programs. The first three return an absolute path that the caller frees, or NULL. */
#pragma once

#include "core/error.h"
#include "core/list.h"

/* As a shell would: on PATH, unless the name has a slash. */
char *fcvm_find_program(const char *name);

char *fcvm_find_program_in(const char *directory, const char *name);

/* One that is installed with this one. `path` leads there from this one's directory. */
char *fcvm_find_companion(const char *path);

/* Appends its path to a command line. */
int fcvm_add_companion(const char *path, struct fcvm_list *argv, struct fcvm_error *err);
