/* Snapshots in the store. Each holds all that a clone needs, and never changes. */
#pragma once

#include "layer/supply.h"
#include "store/record.h"
#include "store/store.h"
#include "text/mount.h"

#define FCVM_SNAPSHOT_RECORD "snapshot.json"
#define FCVM_SNAPSHOT_FORMAT 5

#define FCVM_SNAPSHOT_STATE "state"

/* A stack of layers, as is each further disk that can be written to. */
#define FCVM_SCRATCH_DISK "scratch.ext4"

/* The methods of a fork. With the first, the memory is in a server and not in the point's files. */
#define FCVM_FORK_BY_PROTECTION "write-protect"
#define FCVM_FORK_BY_COPY "copy"

/*
 * Names a descriptor of the snapshot's directory, which fcvm-net leaves to the runner. So both use
 * the same snapshot even if its tag passes to another meanwhile.
 */
#define FCVM_SNAPSHOT_VARIABLE "FCVM_SNAPSHOT_FD"

/* Made when it is needed, from a snapshot's layers. */
#define FCVM_SNAPSHOT_FLATTENED "flattened"

/* The files of mounts. A VM's directory has the disks too, and each copy as a directory. */
#define FCVM_DISK_PREFIX "disk."
struct fcvm_file_name fcvm_disk_name(unsigned number);
struct fcvm_file_name fcvm_volume_state_name(size_t mount_index);
struct fcvm_file_name fcvm_volume_copy_name(size_t mount_index);

struct fcvm_snapshot {
	int fd;
	cJSON *record;
	struct fcvm_list layers; /* of its memory, the lowest first */
	struct fcvm_list mount_files;
	struct fcvm_list disk_layers; /* those above the lowest of each disk */
};

#define FCVM_SNAPSHOT_INIT                                                                         \
	{                                                                                          \
		.fd = -1                                                                           \
	}

/*
 * Fails with -ENOENT, or with -EBADMSG for a damaged one. Files that have been touched since they
 * were last checked are read through. It waits for one that is still arriving.
 */
int fcvm_snapshot_open(const struct fcvm_store *store, const char *tag,
		       struct fcvm_snapshot *snapshot, struct fcvm_error *err);

/* The same for the directory `snapshot->fd`, with no wait. The message does not name it. */
int fcvm_snapshot_load(struct fcvm_snapshot *snapshot, struct fcvm_error *err);

/* The same for a cold start, to which damage to the memory does not matter. */
int fcvm_snapshot_load_disks(struct fcvm_snapshot *snapshot, struct fcvm_error *err);

/* Returns its directory, for one of those two. */
int fcvm_snapshot_find(const struct fcvm_store *store, const char *tag, struct fcvm_error *err);

/* Reads its record alone. */
int fcvm_snapshot_read_record(struct fcvm_snapshot *snapshot, struct fcvm_error *err);

/* A fork point is a snapshot with no name and no seal, which lasts until its forks have started. */
int fcvm_snapshot_open_point(int dirfd, struct fcvm_snapshot *point, struct fcvm_error *err);
void fcvm_snapshot_close(struct fcvm_snapshot *snapshot);

/* Puts a snapshot's name before a failure's message and, if it is damaged, the way out after. */
int fcvm_snapshot_blame(const char *tag, int code, struct fcvm_error *err);

/* Excludes others who lock it, until the returned descriptor is closed. */
int fcvm_snapshot_lock(const struct fcvm_snapshot *snapshot, int64_t limit_ms,
		       struct fcvm_error *err);

/* Appends the names of its files, but for the record. */
void fcvm_snapshot_files(const struct fcvm_snapshot *snapshot, struct fcvm_list *names);

/* Appends the names in a snapshot's directory that belong in its `disk_layers`. */
int fcvm_snapshot_find_disk_layers(int dirfd, struct fcvm_list *names);

/* Of the snapshot's `mounts`, the one whose copy holds the files of number `index`; or -1. */
int fcvm_snapshot_find_copy(const struct fcvm_snapshot *snapshot, const struct fcvm_mounts *mounts,
			    size_t index);

/* Appends the tags of the snapshots whose clones use the named volume itself. */
int fcvm_snapshot_list_users(const struct fcvm_store *store, const char *volume,
			     struct fcvm_list *tags, struct fcvm_error *err);

uint64_t fcvm_snapshot_memory_size(const struct fcvm_snapshot *snapshot);

/* Checks that `tag` is free, and makes the stage that is to be filled. */
int fcvm_snapshot_begin(const struct fcvm_store *store, const char *tag, struct fcvm_stage *stage,
			struct fcvm_error *err);

/* Makes a stage that is whole appear. */
int fcvm_snapshot_publish(struct fcvm_stage *stage, const char *tag, struct fcvm_error *err);

/* The records of all snapshots with their tags and sizes, newest first. */
int fcvm_snapshot_list(const struct fcvm_store *store, cJSON **ret_records, struct fcvm_error *err);

/* The same for another area that holds snapshots. */
int fcvm_snapshot_list_area(const struct fcvm_store *store, const char *area, cJSON **ret_records,
			    struct fcvm_error *err);

/* Clones keep the files that they use. It fails with -EBUSY while those are still arriving. */
int fcvm_snapshot_discard(const struct fcvm_store *store, const char *tag, struct fcvm_error *err);

#define FCVM_AUTO_SNAPSHOT FCVM_CLEANUP(fcvm_snapshot_close)
