/* A cgroup for one command, so that all that it starts can be found, whatever their sessions. */
#pragma once

#include "core/base.h"

/* All zeros is none. */
struct enclosure {
	uint64_t number;
	int parent_fd;
};

/* Makes one in the container's cgroup, or beside that. Returns its directory. */
int enclosure_open(struct enclosure *enclosure, bool is_in_container);

void enclosure_kill(const struct enclosure *enclosure);

/* What still runs in it carries on, and it is removed once that has ended. */
void enclosure_release(struct enclosure *enclosure);
