/*
 * The helper process for the host's changes to one volume. It has the kernel drop what is out of
 * date, and it repeats each change so that the kernel raises inotify's events. The relay marks all
 * its requests, and the server carries none of them out.
 */
#pragma once

#include <sys/types.h>

/* Takes `fd`, on which its tasks come. Returns its id, or -1. */
pid_t replayer_start(int fd, int device);
