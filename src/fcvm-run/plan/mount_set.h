/* The VM's mounts, with what is held open for each. mounts.h fills the set. */
#pragma once

#include "network.h"
#include "origin.h"
#include "store/guest.h"
#include "text/volume_settings.h"
#include "vmm/machine.h"

/* What is held for one mount. */
struct mount_source {
	int fd; /* a directory, a file, a disk, or a disk volume's layers; or negative */
	bool is_file;
	int volume;    /* the directory of a named volume, or of a copy of one */
	int copy;      /* the mount whose copy of a volume it has; or negative */
	bool is_fresh; /* a named volume that has had no files yet */
	unsigned disk; /* its number among the machine's */
};

struct mount_set {
	struct fcvm_mounts list;
	struct mount_source sources[FCVM_MAX_MOUNTS];
	struct fcvm_volume_settings settings;
	struct fcvm_stage stage; /* for what is made before the VM has a directory */
	char *server_program;
	struct fcvm_list new_volumes; /* the names of those that were made for this start */
};

/* What filling a set reads. Disks are added to the machine, and NFS ports opened in the network. */
struct mount_context {
	const struct fcvm_store *store;
	const struct fcvm_spec *spec;
	const struct origin *origin;
	const struct fcvm_guest *guest;
	struct fcvm_machine *machine;
	struct network *network;
	bool is_for_systemd;
};

/* One with which a saved workload cannot be resumed as a new run, or NULL. */
const struct fcvm_mount *mount_set_find_unresumable(const struct mount_set *set);

/* One whose files are not the VM's own, and so may change without it; or NULL. */
const struct fcvm_mount *mount_set_find_shared(const struct mount_set *set);

/* True if the guest can write to one whose files are still there after its end. */
bool mount_set_outlasts_vm(const struct mount_set *set);

bool mount_set_has_disk_volumes(const struct mount_set *set);

/* The first that is a disk volume, or a copy of one, on the machine's disk `number`; or -1. */
int mount_set_find_disk_volume(const struct mount_set *set, unsigned number);

/* Fails, and says why, if one of them rules out a snapshot. */
int mount_set_check_snapshot(const struct mount_set *set, struct fcvm_error *err);

/* As a record's "mounts". */
cJSON *mount_set_to_json(const struct mount_set *set);

void mount_set_close(struct mount_set *set);
