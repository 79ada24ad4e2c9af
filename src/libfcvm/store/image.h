/* Images in the store, and the names that lead to them. */
#pragma once

#include "store/record.h"
#include "store/store.h"
#include "text/reference.h"

/* The read-only disk. VMs and snapshots hold hard links to it, so it outlives its image. */
#define FCVM_IMAGE_DISK "image.ext4"

/* Set-up makes it. */
#define FCVM_BUILT_IN_IMAGE "fcvm:busybox"

struct fcvm_image {
	int fd;
	char id[FCVM_DIGEST_LENGTH + 1]; /* the digest of its OCI configuration */
	cJSON *record;
	char *name; /* the full one by which it was opened, or NULL for an id */
};

#define FCVM_IMAGE_INIT                                                                            \
	{                                                                                          \
		.fd = -1                                                                           \
	}

/* `wanted` is a name, an id, or a unique prefix of an id. Fails with -ENOENT. */
int fcvm_image_open(const struct fcvm_store *store, const char *wanted, struct fcvm_image *image,
		    struct fcvm_error *err);
int fcvm_image_open_by_id(const struct fcvm_store *store, const char *id, struct fcvm_image *image,
			  struct fcvm_error *err);
void fcvm_image_close(struct fcvm_image *image);

/* The "config" member of its OCI configuration: Entrypoint, Cmd, Env and so on. */
const cJSON *fcvm_image_defaults(const struct fcvm_image *image);

bool fcvm_image_exists(const struct fcvm_store *store, const char *id);

/* Whether `wanted` is `id` or a prefix of it, as a user may give that. */
bool fcvm_image_has_id(const char *id, const char *wanted);

/*
 * Publishes `stage`, which holds the disk, as image `id` unless that exists, and points each of the
 * full `names` at it. Its record gets `members`, such as "oci". Both those and `stage` may be NULL
 * for an image that exists.
 */
int fcvm_image_commit(const struct fcvm_store *store, struct fcvm_stage *stage, const char *id,
		      const cJSON *members, const struct fcvm_list *names, struct fcvm_error *err);

/*
 * Points the full `name` at image `id`. For a local name, `source` is the image in Podman or Docker
 * that it is a copy of, as ENGINE:ID. It is "" if the name is the user's own.
 */
int fcvm_image_tag(const struct fcvm_store *store, const char *id, const char *name,
		   const char *source, struct fcvm_error *err);

/*
 * If `wanted` stands for a local name that may be a copy of an engine's image, adds that full name
 * and its source to `ret`. A source that was not recorded is "unknown". Fails with -ENOENT.
 */
int fcvm_image_find_source(const struct fcvm_store *store, const char *wanted,
			   struct fcvm_list *ret, struct fcvm_error *err);

/* An array of {id, names, created_at, size_bytes}, newest first. */
int fcvm_image_list(const struct fcvm_store *store, cJSON **ret_images, struct fcvm_error *err);

/* Drops a name, or all of an id's names, and then the image if it has no tag left. */
int fcvm_image_remove(const struct fcvm_store *store, const char *wanted,
		      struct fcvm_list *ret_untagged, char ret_deleted[FCVM_DIGEST_LENGTH + 1],
		      struct fcvm_error *err);

#define FCVM_AUTO_IMAGE FCVM_CLEANUP(fcvm_image_close)
