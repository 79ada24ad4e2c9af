/* The JSON documents of an image, in their OCI and Docker forms. */
#pragma once

#include "blob.h"
#include "text/json.h"

#ifdef __aarch64__
#define OWN_ARCHITECTURE "arm64"
#else
#define OWN_ARCHITECTURE "amd64"
#endif

#define OCI_INDEX_TYPE "application/vnd.oci.image.index.v1+json"
#define OCI_MANIFEST_TYPE "application/vnd.oci.image.manifest.v1+json"
#define OCI_CONFIG_TYPE "application/vnd.oci.image.config.v1+json"
#define OCI_LAYER_TYPE "application/vnd.oci.image.layer.v1.tar"
#define DOCKER_INDEX_TYPE "application/vnd.docker.distribution.manifest.list.v2+json"
#define DOCKER_MANIFEST_TYPE "application/vnd.docker.distribution.manifest.v2+json"

/* What a manifest or an index says of a blob. */
struct descriptor {
	struct digest digest;
	uint64_t size;
};

/* Parses an object. */
int document_parse(const struct fcvm_buffer *text, cJSON **ret_document, struct fcvm_error *err);

int descriptor_parse(const cJSON *json, struct descriptor *ret, struct fcvm_error *err);

/* Where manifests come from: an archive or a registry. */
struct manifest_source {
	/* Fetches a manifest or an index, and checks its digest. */
	int (*fetch)(void *context, const struct descriptor *descriptor, struct fcvm_buffer *text,
		     struct fcvm_error *err);
	void *context;
};

/* False for another platform's entry in an index, and for attestations. */
bool manifest_suits(const cJSON *entry);

/* Replaces `*document`, while it is an index, with its entry for this machine. */
int manifest_resolve(const struct manifest_source *source, cJSON **document,
		     struct fcvm_error *err);

/* Checks an image's configuration against this machine and the manifest's number of layers. */
int config_check(const cJSON *config, size_t layer_count, struct fcvm_error *err);
const cJSON *config_diff_ids(const cJSON *config);
int config_diff_id(const cJSON *config, size_t layer, struct digest *ret, struct fcvm_error *err);

/* The string "sha256:...". */
cJSON *describe_digest(const struct digest *digest);
cJSON *describe_blob(const char *media_type, const struct descriptor *blob);

/* A manifest with its "layers", or an index with its "manifests". Takes `items`. */
cJSON *describe_list(const char *media_type, const char *key, cJSON *items);

/* An image's configuration, for when all its files are in one layer. */
cJSON *describe_flat_image(const cJSON *original, const struct digest *diff_id);

/* The same, for when that layer lies on those of the configuration `lower`, which may be NULL. */
cJSON *describe_stacked_image(const cJSON *original, const cJSON *lower,
			      const struct digest *diff_id);

/* Takes `item`. NULL gives an empty array. */
cJSON *array_of(cJSON *item);
