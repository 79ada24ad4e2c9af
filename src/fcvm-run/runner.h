/* One VM's life, from its start to its end. */
#pragma once

#include "cache.h"
#include "timeline.h"

/* Reports what goes wrong, and returns the exit status. It takes the descriptors, which may be
 * negative. */
int runner_supervise(struct plan *plan, struct cache *cache, struct timeline *timeline,
		     int ready_fd, int leash);
