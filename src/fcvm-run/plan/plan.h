/* The spec, checked against the store and with its files open, before anything is made. */
#pragma once

#include "bare_disks.h"
#include "control/claim.h"
#include "kernel.h"
#include "mount_set.h"
#include "network.h"
#include "origin.h"
#include "workload.h"

struct plan {
	const struct fcvm_store *store;
	const struct fcvm_spec *spec; /* with what the image or the snapshot adds */
	struct fcvm_spec *open_spec; /* the same in a member of a pool, for its claim to complete */
	struct origin origin;
	struct fcvm_machine machine;
	struct kernel kernel;
	struct bare_disks bare_disks;
	struct network network;
	struct mount_set mounts;
	struct workload workload;
	cJSON *config;	   /* for the VM's record */
	cJSON *definition; /* NULL if it stays as its source has it */

	/* Whether the VM stays in the store after its end: in any case, or if it is detached from.
	 */
	bool is_kept, may_be_kept;

	bool is_forkable;		 /* by write protection */
	struct fcvm_error fork_obstacle; /* if it is not, though the user asked */
};

#define PLAN_INIT                                                                                  \
	{                                                                                          \
		.origin = ORIGIN_INIT, .kernel = KERNEL_INIT, .network.keeper = -1,                \
		.mounts.stage.fd = -1                                                              \
	}

/* Completes `spec`, which must then last as long as the plan, and takes its keeper. */
int plan_make(struct plan *plan, const struct fcvm_store *store, struct fcvm_spec *spec,
	      struct fcvm_error *err);

/*
 * For a member of a pool. The spec takes the claim's options and streams, and the keeper its
 * sockets. `config` is that of the VM's record. The claim must last as long as the plan.
 */
int plan_take_claim(struct plan *plan, struct fcvm_claim *claim, cJSON *config,
		    struct fcvm_error *err);

/* Words the end of a process that the guest's kernel has killed. */
void plan_blame_memory(const struct plan *plan, const char *victim, struct fcvm_error *err);

/* Lets go of what others may be waiting for: its source, ports, volumes and disks. */
void plan_release(struct plan *plan);
void plan_free(struct plan *plan);
