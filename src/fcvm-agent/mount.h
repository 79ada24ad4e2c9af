/* One mount for the container. It is made apart, and put in its place later. */
#pragma once

#include "core/error.h"
#include "core/mount_order.h"

struct mount {
	struct fcvm_mount_order order;
	int tree;
	int device;		/* a volume's /dev/fuse */
	bool takes_images_mode; /* a tmpfs that was given none */

	/* The directory that says whether it is seeded, and for an anonymous volume the file. */
	int marks;
	char unseeded_mark[32];
};

/* It does not wait for the server. */
int mount_make_volume(struct mount *mount, bool allows_devices, struct fcvm_error *err);

/* Another mount of the volume that has this /dev/fuse, writable and attached nowhere; or -1. */
int mount_volume_again(int device);

/* For any other kind. It is mounted in the VM's own namespace too, at a place named for `number`.
 */
int mount_make_other(struct mount *mount, size_t number, bool allows_devices,
		     struct fcvm_error *err);

/* These two work among the container's files. First each takes what it needs of the image. */
int mount_seed(const struct mount *mount, const char *user, int busybox, struct fcvm_error *err);
int mount_attach(const struct mount *mount, struct fcvm_error *err);

/* For when all are attached. `is_idle` is true if the container is only there for its files. */
int mount_protect(const struct mount *mount, bool is_idle, struct fcvm_error *err);

/* Writes all out, and leaves a disk's journal clean if nothing has it open. */
void mount_finish(const struct mount *mount);

/* Does nothing for another kind. `number` is its place among the mounts. */
void mount_sync_disk_volume(const struct mount *mount, size_t number);
