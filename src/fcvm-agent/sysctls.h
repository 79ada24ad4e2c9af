/*
 * The kernel sizes its limits for the memory that it has. A container expects those of a large
 * host, and to be held back only by its cgroup.
 */
#pragma once

#include "core/error.h"
#include "core/list.h"

/* A setting that this kernel lacks, or that its command line has, is passed over. */
void sysctls_apply(void);

/* Sets the user's, each a FILE=VALUE, for the container with that first process. */
int sysctls_configure(const struct fcvm_list *settings, int pidfd, struct fcvm_error *err);

/* The same in the caller's own namespaces. */
int sysctls_write(const struct fcvm_list *settings, struct fcvm_error *err);
