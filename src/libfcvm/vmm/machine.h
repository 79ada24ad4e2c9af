/*
 * The shape of a VM and the VMM that runs it: all that a clone must have in common with its source.
 */
#pragma once

#include "store/guest.h"
#include "text/json.h"
#include "vmm/cpu.h"
#include "vmm/kernel.h"

#define FCVM_MAX_VCPUS 32
#define FCVM_MIN_MEMORY_MIB 128
#define FCVM_MAX_MEMORY_MIB 1048576

/* Firecracker has 19 interrupt lines for all devices. */
#define FCVM_MAX_DISKS 8

struct fcvm_driver;

struct fcvm_disk {
	int64_t bytes;
	bool is_read_only;
};

struct fcvm_machine {
	const struct fcvm_driver *driver;
	char version[32];    /* the VMM's; empty until one has run */
	bool kvm;	     /* else the CPU is emulated */
	struct fcvm_cpu cpu; /* what the guest saw when it booted, if it has KVM */
	bool has_nic, has_huge_pages, has_balloon, has_nfs;
	bool has_base; /* its first disk is the full base */
	bool is_bare;  /* it has no agent, and of the disks only its user's */

	/*
	 * It boots without reading the image and the scratch disk, and mounts them when its
	 * container starts. Until then it can be saved, and restored with any disks of the same
	 * sizes.
	 */
	bool defers_disks;

	unsigned vcpus;
	unsigned memory_mib;
	struct fcvm_disk disks[FCVM_MAX_DISKS]; /* besides the image and the scratch disk */
	unsigned disk_count;
};

/*
 * Chooses the driver and accelerator for a new VM. `vmm` and `accelerator` are names, or NULL for
 * the best that works. An accelerator that is named is used whatever set-up found. `guest` may be
 * NULL, or bring a VMM of its own.
 */
int fcvm_machine_choose(const struct fcvm_store *store, const struct fcvm_guest *guest,
			const char *vmm, const char *accelerator, struct fcvm_machine *machine,
			struct fcvm_error *err);

/* Checks that a snapshot's machine can run here, under `vmm` if that is not NULL. */
int fcvm_machine_check(const struct fcvm_store *store, const char *vmm,
		       const struct fcvm_machine *machine, struct fcvm_error *err);

/* Fails unless the host's pages are of the size that snapshots keep memory in. */
int fcvm_machine_check_page_size(struct fcvm_error *err);

/* The absolute path of the VMM called `vmm`, which the caller frees. */
int fcvm_find_vmm(const struct fcvm_store *store, const char *vmm, char **ret_path,
		  struct fcvm_error *err);

/* Fails, and says what to do, unless the machine's VMM can enter such a kernel. */
int fcvm_machine_check_kernel(const struct fcvm_machine *machine, enum fcvm_kernel_format format,
			      struct fcvm_error *err);

static inline uint64_t fcvm_machine_memory_size(const struct fcvm_machine *machine)
{
	return machine->memory_mib * FCVM_MIB;
}

const char *fcvm_machine_vmm(const struct fcvm_machine *machine);
const char *fcvm_machine_accelerator(const struct fcvm_machine *machine);

/* As members of a record's "config". */
void fcvm_machine_to_json(const struct fcvm_machine *machine, cJSON *config);
int fcvm_machine_from_json(const cJSON *config, struct fcvm_machine *ret, struct fcvm_error *err);
