/* The container's seccomp profile, whose list is src/filters/container.c. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

/*
 * Each exec loads the filter anew, and turning it into machine code costs more than that saves: the
 * kernel keeps the verdict on most calls in a table. The setting is for all BPF in the guest.
 */
void syscall_filter_use_jit(bool is_wanted);

/*
 * Puts the calling process under it, but for the calls that go with the container's `capabilities`.
 * Needs CAP_SYS_ADMIN, so that set-uid programs still work.
 */
int syscall_filter_apply(uint64_t capabilities, struct fcvm_error *err);

/* The same for a user's program, unless that is empty. */
int syscall_filter_apply_own(const struct fcvm_buffer *program, struct fcvm_error *err);
