/* A runner in a family of forks. Its VM has the memory of one point, and may make others. */
#pragma once

#include "control/memory_client.h"
#include "point.h"

/* Takes `runner`, a new connection. The member becomes a user of `point`. */
void member_start(struct point *point, int runner);

/* Tells each runner whose memory has failed. It then ends its VM. */
void members_announce_failures(void);
