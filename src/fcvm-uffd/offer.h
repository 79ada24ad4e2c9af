/*
 * A fork point's first moments. While its maker holds it, runners join it. A second later its pages
 * are saved, so that the forks outlive whatever happens to their parent. Saving any earlier would
 * slow their start.
 */
#pragma once

#include "point.h"

/* Takes the caller's use of `point`, and both descriptors. The offer ends when `hold` hangs up. */
int offer_start(struct point *point, int listener, int hold, struct fcvm_error *err);
