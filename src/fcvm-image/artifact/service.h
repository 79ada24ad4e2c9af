/*
 * The fetcher: a process that fills one snapshot from its registry, and tells those who wait when
 * their bytes are there. It holds no guest's memory, and can write to no other file of the store.
 */
#pragma once

#include "fcvm-image/remote.h"
#include "store/snapshot.h"

struct service_order {
	const struct fcvm_store *store;
	const struct fcvm_snapshot *snapshot;
	struct remote *remote;
	int64_t patience_ms; /* with a registry that sends nothing */
	bool goes_on_alone;  /* else it ends when nobody is connected, unless a guest has used it */
};

/*
 * Starts one that is nobody's child, once any other has ended, and returns a connection to it. Call
 * it with no other threads.
 */
int service_start(const struct service_order *order, struct fcvm_error *err);
