/* Named volumes in the store. Each VM that uses one holds a shared lock on its directory. */
#pragma once

#include "store/record.h"
#include "store/store.h"

/* In a volume's directory: what the VMs see. */
#define FCVM_VOLUME_DATA "data"

/* An image's files, on their way there. */
#define FCVM_VOLUME_SEED "seed"

/* What a disk volume has in place of the data, and from its first use on the disk in that. */
#define FCVM_VOLUME_LAYERS "layers"
#define FCVM_VOLUME_STACK "volume.ext4"

enum fcvm_volume_driver {
	FCVM_VOLUME_ANY, /* local, if the volume is new */
	FCVM_VOLUME_LOCAL,
	FCVM_VOLUME_DISK,
};

struct fcvm_volume_order {
	enum fcvm_volume_driver driver;
	int64_t size_bytes; /* of a disk; 0 for any, or the default if it is new */
	struct fcvm_list labels;
};

/* Does nothing if it exists, but fails with -EEXIST if that has another driver or size. */
int fcvm_volume_make(const struct fcvm_store *store, const char *name,
		     const struct fcvm_volume_order *order, struct fcvm_error *err);

/* Makes a local one and returns 1, unless there is one of any driver. That one is tentative. */
int fcvm_volume_ensure(const struct fcvm_store *store, const char *name, struct fcvm_error *err);

/* It is no longer tentative. */
void fcvm_volume_confirm(const struct fcvm_store *store, const char *name);

/* Removes it if it is still tentative, and nothing needs it. */
void fcvm_volume_withdraw(const struct fcvm_store *store, const char *name);

/* Gives a whole number of MiB for a disk, and 0 for a local volume. */
int fcvm_volume_disk_size(int volume_fd, int64_t *ret_bytes, struct fcvm_error *err);

/* Returns its directory, which keeps it from being removed. */
int fcvm_volume_use(const struct fcvm_store *store, const char *name, struct fcvm_error *err);

/* Opens the records of owners in a volume's directory or, for all other mounts, in the store's. */
int fcvm_volume_open_owners(int dirfd);

/*
 * Returns 1 if it is empty and has never taken an image's files, 0 if not, or a negative errno. It
 * first completes a seeding that was cut short.
 */
int fcvm_volume_is_fresh(int volume_fd);

/* If it is still fresh, it takes all that is in the FCVM_VOLUME_SEED of that directory. */
int fcvm_volume_take_seed(int volume_fd, int dirfd);

/* Its record, with its name, its place and whether it is in use. */
int fcvm_volume_describe(const struct fcvm_store *store, const char *name, cJSON **ret_record,
			 struct fcvm_error *err);

/* True if the VM with that record has the volume, and not a copy. */
bool fcvm_volume_is_needed_by(const cJSON *record, const char *name);

/* Fails with -EBUSY while a VM or a snapshot needs it. */
int fcvm_volume_discard(const struct fcvm_store *store, const char *name, struct fcvm_error *err);
