/* The files of an image archive or of an OCI layout directory, reached by name and in any order. */
#pragma once

#include "blob.h"
#include "store/store.h"

struct bundle {
	int fd; /* a directory, or a plain tar */
	bool is_directory;
	struct fcvm_buffer members;
	struct fcvm_stage spool; /* holds the plain copy of a stream or a compressed archive */
};

#define BUNDLE_INIT                                                                                \
	{                                                                                          \
		.fd = -1, .spool = FCVM_STAGE_INIT                                                 \
	}

/* `path` may be "-" for standard input. */
int bundle_open(const struct fcvm_store *store, const char *path, struct bundle *bundle,
		struct fcvm_error *err);
void bundle_close(struct bundle *bundle);

/* Fails with -ENOENT. Leaves the blob's digest as it is. */
int bundle_open_file(const struct bundle *bundle, const char *name, struct blob *blob,
		     struct fcvm_error *err);
