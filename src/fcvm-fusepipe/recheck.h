/* Comparing what the client may have cached with the host's files, to find unreported changes. */
#pragma once

#include "core/base.h"

/* Gathers notices if the node has changed. If `is_loud`, the client's watchers hear of it too. */
void recheck_node(uint64_t id, bool is_loud);

/* For restored nodes. The second expires a name that is wrong now, or that nothing watches. */
void recheck_watch_again(uint64_t id);
void recheck_name_again(uint64_t id);
