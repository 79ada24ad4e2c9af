/* Snapshots in the store. Each holds all that a clone needs, and never changes. */
#pragma once

#include "store/record.h"
#include "store/store.h"

#define FCVM_SNAPSHOT_RECORD "snapshot.json"
#define FCVM_SNAPSHOT_FORMAT 1

struct fcvm_snapshot {
	int fd;
	cJSON *record;
};

#define FCVM_SNAPSHOT_INIT                                                                         \
	{                                                                                          \
		.fd = -1                                                                           \
	}

/* Fails with -ENOENT. */
int fcvm_snapshot_open(const struct fcvm_store *store, const char *tag,
		       struct fcvm_snapshot *snapshot, struct fcvm_error *err);
void fcvm_snapshot_close(struct fcvm_snapshot *snapshot);

/* Checks that `tag` is free, and makes the stage that a runner is to fill. */
int fcvm_snapshot_begin(const struct fcvm_store *store, const char *tag, struct fcvm_stage *stage,
			struct fcvm_error *err);

/* Completes the filled stage and publishes it. */
int fcvm_snapshot_commit(struct fcvm_stage *stage, const char *tag, struct fcvm_error *err);

/* The records of all snapshots with their tags and sizes, newest first. */
int fcvm_snapshot_list(const struct fcvm_store *store, cJSON **ret_records, struct fcvm_error *err);

/* Running clones keep the files that they use. */
int fcvm_snapshot_remove(const struct fcvm_store *store, const char *tag, struct fcvm_error *err);

#define FCVM_AUTO_SNAPSHOT FCVM_CLEANUP(fcvm_snapshot_close)
