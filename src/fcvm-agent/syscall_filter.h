/* The container's seccomp profile: it refuses what Docker's default one does. */
#pragma once

#include "core/error.h"

/* Compiles the filter, once, in the agent. */
int syscall_filter_prepare(struct fcvm_error *err);

/* Puts the calling process under it. Needs CAP_SYS_ADMIN, so that set-uid programs still work. */
int syscall_filter_apply(struct fcvm_error *err);
