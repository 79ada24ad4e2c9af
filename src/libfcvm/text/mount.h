/* Mounts as users spell them, and as a record's "mounts" has them. */
#pragma once

#include "core/error.h"
#include "core/mount_order.h"
#include "text/json.h"

enum fcvm_mount_kind {
	FCVM_MOUNT_BIND, /* a directory or file of the host */
	FCVM_MOUNT_NAMED,
	FCVM_MOUNT_ANONYMOUS,
	FCVM_MOUNT_DISK,
	FCVM_MOUNT_DISK_DIR,
	FCVM_MOUNT_NFS,
	FCVM_MOUNT_TMPFS,
};

struct fcvm_mount {
	enum fcvm_mount_kind kind;
	char *source; /* a path, a volume's name, or SERVER:PATH; empty if it has none */
	char *target;
	bool is_read_only, is_delegated, allows_setuid, allows_devices, is_never_seeded;
	bool lacks_acls; /* as do all of fcvm 0.2, whose guests have mounted them so */
	bool is_copy;	 /* a clone's own files, which began as those of the named volume */
	bool is_disk;	 /* a named volume of the driver "disk" */
	int64_t port;	 /* of an NFS server, or 0 */
	char *options;	 /* of a tmpfs; or NULL */
};

/* All zeros is an empty one. It is kept in an order in which they can be mounted. */
struct fcvm_mounts {
	struct fcvm_mount items[FCVM_MAX_MOUNTS];
	size_t count;
};

/* Copies its strings. */
int fcvm_mounts_add(struct fcvm_mounts *mounts, struct fcvm_mount mount, struct fcvm_error *err);

/*
 * Adds SOURCE:GUEST[:OPTION,...]. With FCVM_MOUNT_BIND, the source may also be a volume's name, or
 * be left out. A tmpfs has none.
 */
int fcvm_mounts_parse(struct fcvm_mounts *mounts, enum fcvm_mount_kind kind, const char *text,
		      struct fcvm_error *err);

/* The same for several, parted by those commas that do not part options. */
int fcvm_mounts_parse_list(struct fcvm_mounts *mounts, enum fcvm_mount_kind kind, const char *text,
			   struct fcvm_error *err);

int fcvm_mounts_copy(const struct fcvm_mounts *from, struct fcvm_mounts *to,
		     struct fcvm_error *err);
struct fcvm_mount *fcvm_mounts_find(struct fcvm_mounts *mounts, const char *target);
bool fcvm_mounts_has(const struct fcvm_mounts *mounts, const char *target);

/* The first mount that has the same named volume, or copy of one, as number `index`; or -1. */
int fcvm_mounts_first_of_volume(const struct fcvm_mounts *mounts, size_t index);

/* Adds an anonymous volume that an image declares, unless something is mounted there already. */
int fcvm_mounts_declare(struct fcvm_mounts *mounts, const char *path, struct fcvm_error *err);

void fcvm_mounts_free(struct fcvm_mounts *mounts);

cJSON *fcvm_mounts_to_json(const struct fcvm_mounts *mounts);
int fcvm_mounts_from_json(const cJSON *array, struct fcvm_mounts *mounts, struct fcvm_error *err);

/* True if its files are in the guest's memory or on the VM's own disk, and nowhere else. */
static inline bool fcvm_mount_is_internal(const struct fcvm_mount *mount)
{
	return mount->kind == FCVM_MOUNT_ANONYMOUS || mount->kind == FCVM_MOUNT_TMPFS;
}

/* True if a fcvm-fusepipe serves it. */
static inline bool fcvm_mount_is_served(const struct fcvm_mount *mount)
{
	return mount->kind == FCVM_MOUNT_BIND ||
	       (mount->kind == FCVM_MOUNT_NAMED && !mount->is_disk);
}
