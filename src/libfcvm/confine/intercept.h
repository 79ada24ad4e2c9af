/*
 * Giving a program a descriptor that it would not have asked for. A seccomp filter holds up its
 * first exclusive open(2), and its parent answers that call. Any later one fails with ENOSYS.
 */
#pragma once

#include "core/base.h"

/* A path that never exists, for a program that creates what it does not find. */
#define FCVM_INTERCEPTED_PATH "/proc/self/none"

/* False before Linux 5.14, and under a container engine that intercepts calls itself. */
bool fcvm_intercept_is_possible(void);

/* In the child, with its end of a socket pair. Fails as a system call does. */
int fcvm_intercept_install(int socket);

/*
 * In the parent, with the other end: waits for the call, and makes a copy of `fd` its result. Fails
 * with -ETIMEDOUT, or with -ESRCH if the child of `pidfd` ends first.
 */
int fcvm_intercept_answer(int socket, int pidfd, int fd, int64_t deadline_ms);
