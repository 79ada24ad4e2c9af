#pragma once

#include <limits.h>

#include "core/error.h"

/*
 * Spells a path inside an archive one way: no leading or trailing slash, no "." and no "..". The
 * root is "". Fails if the path climbs above it.
 */
int fcvm_path_clean(const char *path, char clean[PATH_MAX], struct fcvm_error *err);
