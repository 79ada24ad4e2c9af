/* What is kept while an image is read. Call either before a thread is started. */
#pragma once

#include "remote.h"
#include "store/store.h"

/* `path` is an archive or directory that has yet to be opened, or NULL. */
int confine_for_archive(const struct fcvm_store *store, const char *path, struct fcvm_error *err);

/* The logins must have been found, since their helpers can no longer run. */
int confine_for_registries(const struct fcvm_store *store, const struct registry *registries,
			   size_t count, struct fcvm_error *err);

/* The same for one snapshot's fetcher, which can write only to the files that it has open. */
int confine_fetcher(const struct fcvm_store *store, int snapshot_fd, int home_fd,
		    const struct remote *remote, struct fcvm_error *err);
