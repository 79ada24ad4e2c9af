/* Sending blobs and manifests to a registry, as the OCI distribution spec describes. */
#pragma once

#include "manifest.h"
#include "progress.h"
#include "registry.h"
#include "store/store.h"

struct upload {
	struct descriptor descriptor;

	/* Fills all of `out`. The offsets rise, except that they may go back after a failure. */
	int (*read)(void *context, uint64_t offset, void *out, size_t size, struct fcvm_error *err);
	void *context;

	/* Repositories of the same registry that may have the blob, or NULL. */
	const struct fcvm_list *other_repositories;

	/* If set, shows how much of the blob is on its way. */
	struct progress *progress;
};

/* Fails if the login may not write to the repository, which is worth knowing before long work. */
int upload_check_access(struct registry *registry, CURL *curl, struct fcvm_error *err);

/* Returns 1 if the repository has the blob, or has gained it from one of `other_repositories`. */
int upload_find_blob(struct registry *registry, CURL *curl, const struct upload *upload,
		     struct fcvm_error *err);

/*
 * Returns 1 if it sent the blob, and 0 if the registry had it. It goes on from where the registry
 * says that an earlier try stopped, even one of another process.
 */
int upload_blob(const struct fcvm_store *store, struct registry *registry, CURL *curl,
		const struct upload *upload, struct fcvm_error *err);

/* Sends a small blob. Returns 0 whether or not the registry had it. */
int upload_document(const struct fcvm_store *store, struct registry *registry, CURL *curl,
		    const char *text, struct descriptor *ret, struct fcvm_error *err);

/* Sends a manifest or an index. With no `tag`, only its digest names it. */
int upload_manifest(struct registry *registry, CURL *curl, const char *tag, const char *media_type,
		    const char *text, struct descriptor *ret, struct fcvm_error *err);
