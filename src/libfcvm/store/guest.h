/* The kernel and initramfs that guests boot, and what set-up learnt about KVM. */
#pragma once

#include <sys/types.h>

#include "core/buffer.h"
#include "store/store.h"

#define FCVM_GUEST_KERNEL "vmlinux"
#define FCVM_GUEST_INITRAMFS "initramfs"
#define FCVM_GUEST_NFS "initramfs.nfs" /* follows it in a guest that mounts NFS */
#define FCVM_GUEST_RECORD "guest.json"
#define FCVM_GUEST_FORMAT 1

/* Fails if there is none to boot, or if it lacks the driver for a balloon that it is to have. */
int fcvm_guest_check(const struct fcvm_store *store, bool needs_balloon, struct fcvm_error *err);

/* Fails unless its record has the flag `key`, which stands for that kernel module. */
int fcvm_guest_check_driver(const struct fcvm_store *store, const char *key, const char *title,
			    const char *module, struct fcvm_error *err);

/* Opens the directory of the one in use. */
int fcvm_guest_find(const struct fcvm_store *store, struct fcvm_error *err);

/*
 * Opens the files to boot. The agent is added to the initramfs here and not at set-up, so an
 * upgrade of fcvm takes effect by itself.
 */
int fcvm_guest_open(const struct fcvm_store *store, const char *agent_path, bool has_nfs,
		    int *ret_kernel_fd, int *ret_initramfs_fd, struct fcvm_error *err);

/* NULL if a guest booted under KVM at set-up and /dev/kvm is still open to us; else why not. */
const char *fcvm_guest_kvm_problem(const struct fcvm_store *store);
