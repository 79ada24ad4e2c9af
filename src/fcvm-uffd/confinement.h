/* What a server keeps. Call either before it starts a thread. */
#pragma once

#include "store/store.h"

/* `store` is closed if it serves a plain file, and `socket_path` may be NULL. */
int confine_server(const struct fcvm_store *store, int home_fd, int snapshot_fd,
		   const char *socket_path, struct fcvm_error *err);
int confine_family(struct fcvm_error *err);
