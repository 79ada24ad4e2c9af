/* Tells the host which parts of a disk are free, in a process of its own. */
#pragma once

#include "core/base.h"

/* As FCVM_AGENT_LISTS_FREE says. With `syncs`, what has just been deleted is free too. */
int free_space_list(const char *directory, const char *device, bool syncs);
