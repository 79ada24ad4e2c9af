/* The manifests and indexes of snapshots. fcvm-artifact(5) has their format. */
#pragma once

#include "fcvm-image/manifest.h"
#include "store/store.h"

#define ARTIFACT_TYPE "application/vnd.fcvm.snapshot.v1"
#define ARTIFACT_CONFIG_TYPE "application/vnd.fcvm.snapshot.config.v1+json"
#define ARTIFACT_INDEX_TYPE "application/vnd.fcvm.snapshot.index.v1+zstd"
#define ARTIFACT_CHUNKS_TYPE "application/vnd.fcvm.snapshot.chunks.v1+zstd"
#define ARTIFACT_FORMAT 1

/* Appends to a manifest's layers a blob of the snapshot's file `name`. */
void artifact_add_layer(cJSON *layers, const char *media_type, const char *name,
			const struct descriptor *blob);
int artifact_find_layer(const cJSON *manifest, const char *media_type, const char *name,
			struct descriptor *ret, struct fcvm_error *err);

/* Removes from a snapshot's record what is true only of one store. */
void artifact_drop_local_keys(cJSON *record);

/* Takes `layers`. `machine` is the "config" of the snapshot's record. */
cJSON *artifact_describe(const struct descriptor *config, cJSON *layers, const cJSON *machine);

/* Fails unless it is the manifest of a snapshot. */
int artifact_check(const cJSON *manifest, struct fcvm_error *err);

/*
 * The entries of an index that are snapshots, or for a manifest one entry of its own. `text` is
 * either. The caller frees the array.
 */
int artifact_list_entries(const struct fcvm_buffer *text, cJSON **ret_entries,
			  struct fcvm_error *err);

/* Adds an entry in place of any for the same VMM and CPU. Takes `entry`. */
void artifact_replace_entry(cJSON *entries, cJSON *entry);

struct machine_wish {
	const char *vmm; /* or NULL for any */
	bool is_cold;	 /* only the architecture matters */
};

/* Finds the best entry that can run here, or says why each cannot. */
int artifact_choose(const struct fcvm_store *store, const cJSON *entries,
		    const struct machine_wish *wish, struct descriptor *ret,
		    struct fcvm_error *err);
