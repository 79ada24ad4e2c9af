#pragma once

#include <pthread.h>

#include "core/base.h"

/* There are some for each VM, so their stacks are small. Returns a negative errno. */
int thread_start(pthread_t *ret_thread, const char *name, void *(*run)(void *object), void *object);
