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
	int volume;    /* the directory of a named volume, or of a copy of one */
	int copy;      /* the mount whose copy of a volume it has; or negative */
	bool is_fresh; /* a named volume that has had no files yet */
	unsigned disk; /* its number among the machine's */
};

struct mount_plan {
	struct fcvm_mounts mounts;
	struct mount_source sources[FCVM_MAX_MOUNTS];
	size_t source_count;
	struct fcvm_volume_settings settings;
	struct fcvm_stage stage; /* for what is made before the VM has a directory */
	char *server_program;
};

/* From the options, and for a clone from its snapshot. Adds disks to the plan's machine. */
int mounts_plan(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err);

/* One with which a saved workload cannot be resumed as a new run, or NULL. */
const struct fcvm_mount *mounts_find_unresumable(const struct mount_plan *mounts);

/* True if the guest can write to one whose files are still there after its end. */
bool mounts_outlast_vm(const struct mount_plan *mounts);

/* Fails, and says why, if one of them rules out a snapshot. */
int mounts_check_snapshot(const struct mount_plan *mounts, struct fcvm_error *err);

void mounts_make_order(const struct mount_plan *mounts, size_t index,
		       struct fcvm_mount_order *order);

void mounts_close(struct mount_plan *mounts);
