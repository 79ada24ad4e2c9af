/* The VM's mounts: what they are of, checked and held before anything is made. */
#pragma once

#include "store/store.h"
#include "text/mount.h"
#include "text/volume_settings.h"

struct plan;

/* What is held for one mount. */
struct mount_source {
	int fd; /* a directory, a file or a disk; or negative */
	bool is_file;
	int volume, seeding; /* a named volume's directory, and its lock if it is to be seeded */
	unsigned disk;	     /* its number among the machine's */
};

struct mount_plan {
	struct fcvm_mounts mounts;
	struct mount_source sources[FCVM_MAX_MOUNTS];
	size_t source_count;
	struct fcvm_volume_settings settings;
	struct fcvm_stage made_disks;
	char *server_program;
};

/* From the options, and for a clone from its snapshot. Adds disks to the plan's machine. */
int mounts_plan(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err);

/* False if a workload that is saved with these mounts cannot be resumed as a new run. */
bool mounts_allow_startup_entry(const struct mount_plan *mounts);

/* Appends what tells these mounts from others, for that entry's key. */
void mounts_describe(const struct mount_plan *mounts, struct fcvm_buffer *out);

/* Fails, and says why, if one of them rules out a snapshot. */
int mounts_check_snapshot(const struct mount_plan *mounts, struct fcvm_error *err);

void mounts_make_order(const struct mount_plan *mounts, size_t index,
		       struct fcvm_mount_order *order);

/* Call once all is mounted. */
void mounts_note_start(struct mount_plan *mounts);

void mounts_close(struct mount_plan *mounts);
