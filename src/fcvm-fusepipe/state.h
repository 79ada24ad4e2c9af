/*
 * All that a client has been told, in a file: so that a clone of the client can go on with a new
 * server, on the same directory or on another. fcvm-store(5) has the format.
 */
#pragma once

#include "core/error.h"

/* No request may be under way. */
int state_save(int fd, struct fcvm_error *err);

/* Call before any request is served. It tells the client to drop what it has cached. */
int state_restore(int fd, struct fcvm_error *err);
