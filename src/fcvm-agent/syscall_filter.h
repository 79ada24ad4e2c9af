/* The container's seccomp profile, whose list is src/filters/container.c. */
#pragma once

#include "core/error.h"

/*
 * Each exec loads the filter anew, and turning it into machine code costs more than that saves: the
 * kernel keeps the verdict on most calls in a table. The setting is for all BPF in the guest.
 */
void syscall_filter_use_jit(bool is_wanted);

/* Puts the calling process under it. Needs CAP_SYS_ADMIN, so that set-uid programs still work. */
int syscall_filter_apply(struct fcvm_error *err);
