/* Named volumes in the store. Each VM that uses one holds a shared lock on its directory. */
#pragma once

#include "store/record.h"
#include "store/store.h"

/* In a volume's directory: what the VMs see. */
#define FCVM_VOLUME_DATA "data"

/* Does nothing if it exists. */
int fcvm_volume_create(const struct fcvm_store *store, const char *name, struct fcvm_error *err);

/* Returns its directory, which keeps it from being removed. */
int fcvm_volume_use(const struct fcvm_store *store, const char *name, struct fcvm_error *err);

/* Opens the records of owners in a volume's directory or, for all other mounts, in the store's. */
int fcvm_volume_open_owners(int dirfd);

/*
 * A volume that is empty takes the image's files. If it is to, returns a lock that makes other VMs
 * wait; if not, -EEXIST. If the copy is left incomplete, the next VM makes it again.
 */
int fcvm_volume_begin_seeding(int volume_fd);
void fcvm_volume_end_seeding(int volume_fd, int *lock, bool is_complete);

/* Its record, with its name, its place and whether it is in use. */
int fcvm_volume_describe(const struct fcvm_store *store, const char *name, cJSON **ret_record,
			 struct fcvm_error *err);

/* Fails with -EBUSY while a VM uses it. */
int fcvm_volume_remove(const struct fcvm_store *store, const char *name, struct fcvm_error *err);
