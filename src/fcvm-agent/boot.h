/* From a kernel with an initramfs to a guest that has its drivers and the container's root. */
#pragma once

#include <sys/mount.h>

#include "core/error.h"
#include "core/protocol.h"

#define HARDENED (MS_NOSUID | MS_NODEV | MS_NOEXEC)

/* By default their number would follow from the guest's memory. */
#define TMPFS_FILES "nr_inodes=2m"

/* For the disks that fcvm formats. They are sparse, so their inode tables are zero already. */
#define OWN_DISK_OPTIONS "noinit_itable,no_prefetch_block_bitmaps"

/* The image with the scratch disk overlaid. */
#define CONTAINER_ROOT "/container"

/* `transport` names the link's kind, whose drivers are loaded too. */
int boot_guest(const char *transport, struct fcvm_error *err);

/* If so, that has not read the disks, since the host may still exchange them. */
bool disks_are_deferred(void);
int mount_container_root(struct fcvm_error *err);

/* Fails if any write to it has ever failed, as when the host's disk was full. */
int sync_scratch_disk(void);

/* Mounts `lower` at `target`, with what is written going to the directory `changes`. */
int mount_overlay(const char *lower, const char *changes, const char *target, unsigned long flags,
		  struct fcvm_error *err);

/* Makes the mount at `path` this process's root. */
int move_to_root(const char *path, struct fcvm_error *err);

/* Mounts a file system, making the mount point if it is missing. */
int mount_new(const char *source, const char *target, const char *type, unsigned long flags,
	      const char *options, struct fcvm_error *err);

/* Only that mount, and not those beneath it or others of its file system. Fails with -1. */
int make_mount_read_only(int dirfd, const char *path);

/* Empty until /proc is mounted. */
const char *kernel_command_line(void);
