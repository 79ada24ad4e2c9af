/* The kernels and initramfs that guests boot, and what set-up learnt about KVM. */
#pragma once

#include <sys/types.h>

#include "core/buffer.h"
#include "store/record.h"
#include "store/store.h"

#define FCVM_GUEST_KERNEL "vmlinux"
#define FCVM_GUEST_INITRAMFS "initramfs"
#define FCVM_GUEST_NFS "initramfs.nfs" /* follows it in a guest that mounts NFS */
#define FCVM_GUEST_RECORD "guest.json"
#define FCVM_GUEST_FORMAT 1

/* The full base's disk, within the store. */
#define FCVM_BASE_DISK "base/base.ext4"

/* Its files are held open, since another set-up may remove them. */
struct fcvm_guest {
	int kernel_fd, initramfs_fd, nfs_fd;
	cJSON *record;
	char remedy[112]; /* the command that makes it anew */
};

#define FCVM_GUEST_INIT                                                                            \
	{                                                                                          \
		-1, -1, -1                                                                         \
	}

/* Opens the guest of a kernel profile, or for NULL the default one. */
int fcvm_guest_open(const struct fcvm_store *store, const char *profile, struct fcvm_guest *guest,
		    struct fcvm_error *err);
void fcvm_guest_close(struct fcvm_guest *guest);

/* Fails unless its record has the flag `key`, which stands for that kernel module. */
int fcvm_guest_check_driver(const struct fcvm_guest *guest, const char *key, const char *title,
			    const char *module, struct fcvm_error *err);

/* What its profile says of the VMM called `vmm`: "program" or "arguments". Empty if nothing. */
const char *fcvm_guest_vmm_setting(const struct fcvm_guest *guest, const char *vmm,
				   const char *setting);

/*
 * Returns a memory file with the initramfs to boot. The agent is added here and not at set-up, so
 * an upgrade of fcvm takes effect by itself.
 */
int fcvm_guest_make_initramfs(const struct fcvm_guest *guest, const char *agent_path, bool has_nfs,
			      struct fcvm_error *err);

/* NULL if a guest booted under KVM at set-up and /dev/kvm is still open to us; else why not. */
const char *fcvm_guest_kvm_problem(const struct fcvm_store *store);

/* The same, but NULL too where set-up has not run, which a snapshot does not need. */
const char *fcvm_guest_known_kvm_problem(const struct fcvm_store *store);
