/* The process that stands in front of one stock shim, for as long as that lives. */
#pragma once

#include "sockets.h"

/* Takes over the stock shim's address, and returns once the proxy answers. Needs the lock. */
int proxy_start(const struct sockets *sockets, const char *runtime_root, struct fcvm_error *err);
