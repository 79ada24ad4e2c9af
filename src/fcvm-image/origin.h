/*
 * The forms in which registries have an image of the store, which itself keeps no layers. Each pull
 * and push notes one, so that a later push can name those layers and need not send their files.
 */
#pragma once

#include "manifest.h"
#include "store/image.h"

/* All zeros is an empty one. */
struct origin {
	char *manifest_text, *config_text; /* byte for byte, so that their digests stay the same */
	cJSON *manifest, *config;
	struct fcvm_list repositories; /* as REGISTRY/REPOSITORY, the latest first */

	/* The digests of layers that were never read, and so may not be what `config` says. */
	struct fcvm_list unchecked;
};

/* Copies and parses the two documents. */
int origin_init(struct origin *origin, const char *manifest_text, const char *config_text,
		struct fcvm_error *err);
void origin_free(struct origin *origin);

void origin_add_repository(struct origin *origin, const struct fcvm_reference *reference);

#define MAX_ORIGINS 8

struct origins {
	struct origin items[MAX_ORIGINS]; /* the latest first */
	size_t count;
};

/* `origins` starts as all zeros. What is missing or damaged is left out. */
void origins_load(const struct fcvm_store *store, const char *id, struct origins *origins);
void origins_free(struct origins *origins);

/* Whether one of them shows that the blob of a manifest's `layer` expands to `diff_id`. */
bool origins_vouch_for(const struct origins *origins, const cJSON *layer, const cJSON *diff_id);

/* A failure costs only a later push's time, so it is logged and no more. */
void origin_save(const struct fcvm_store *store, const char *id, const struct origin *origin);

#define AUTO_ORIGIN FCVM_CLEANUP(origin_free)
#define AUTO_ORIGINS FCVM_CLEANUP(origins_free)
