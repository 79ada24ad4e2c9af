/*
 * All that a client has been told, in a file: so that a clone of the client can go on with a new
 * server, on the same directory or on another. fcvm-store(5) has the format.
 */
#pragma once

#include "core/error.h"

/* No request may be under way. `flags` are of enum fcvm_volume_save_flag. */
int state_save(int fd, uint64_t flags, struct fcvm_error *err);

/*
 * Call before any request is served. Fails with -ESTALE if the files are not as the client needs
 * them, and with -EAGAIN if another has one of its locks.
 */
int state_restore(int fd, struct fcvm_error *err);

/* After that, this tells the client to drop what it has cached. */
void state_announce(void);
