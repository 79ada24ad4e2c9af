/* What the options ask for, checked against the store before anything is made. */
#pragma once

#include "core/process.h"
#include "network.h"
#include "store/image.h"
#include "store/snapshot.h"
#include "vmm/machine.h"

struct plan {
	struct fcvm_machine machine;
	char *vmm_program;
	const char *tap;
	struct network network;
	cJSON *config; /* for the VM's record */

	/* The workload of a new VM, or the one command of a clone. No arguments means none. */
	struct fcvm_process process;
	struct fcvm_buffer start; /* the same, encoded */
	bool is_clone;
	bool is_attached; /* to the caller's standard streams */

	/* A new VM has the first three, and a clone the last. */
	struct fcvm_image image;
	int kernel_fd, initramfs_fd;
	struct fcvm_snapshot snapshot;
};

#define PLAN_INIT                                                                                  \
	{                                                                                          \
		.network.keeper = -1, .image.fd = -1, .kernel_fd = -1, .initramfs_fd = -1,         \
		.snapshot.fd = -1                                                                  \
	}

int plan_make(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err);

/* Puts the VM's two disks in its directory. */
int plan_make_disks(const struct plan *plan, int dirfd, struct fcvm_error *err);

/* Lets go of the files that only starting the VMM needed. */
void plan_release_files(struct plan *plan);
void plan_free(struct plan *plan);
