/*
 * The threads that serve requests. They take turns to read one, and each serves what it has read.
 * Another starts only when all are busy.
 */
#pragma once

#include "core/error.h"

/* Returns a descriptor that becomes readable once the stream has ended and all is answered. */
int readers_start(unsigned limit, struct fcvm_error *err);

/* Why the stream ended: 0, or a failure. */
int readers_result(struct fcvm_error *err);

/* Between these two, no request is being served. */
void readers_pause(void);
void readers_resume(void);
