/* What the options ask for, checked against the store before anything is made. */
#pragma once

#include "cache.h"
#include "core/process.h"
#include "drives.h"
#include "kernel.h"
#include "mounts.h"
#include "network.h"
#include "store/image.h"
#include "store/snapshot.h"
#include "text/parse.h"
#include "vmm/machine.h"

/* What a VM starts from. Of the first three, a later one is better. */
enum origin {
	ORIGIN_BOOT,
	ORIGIN_PRESTART, /* the cache's entry for before the container starts */
	ORIGIN_STARTUP,	 /* its entry for when the workload is first healthy */
	ORIGIN_SNAPSHOT, /* a user's */
	ORIGIN_FORK,
};

struct plan {
	struct fcvm_machine machine;
	struct fcvm_list vmm_command; /* its program, and a profile's arguments */
	char *agent_path;
	struct kernel_plan kernel;
	struct drive_plan drives;
	const char *tap;
	struct network network;
	struct mount_plan mounts;
	cJSON *config; /* for the VM's record */

	/* The workload of a new VM, or the one command of a clone. No arguments means none. */
	struct fcvm_process process;
	struct fcvm_buffer start;	 /* the same, encoded */
	struct fcvm_buffer on_restore;	 /* a command, encoded; or empty */
	struct fcvm_buffer health_check; /* for the agent of a new VM; or empty */
	bool is_attached;		 /* to the caller's standard streams */

	enum origin origin;
	struct fcvm_image image;	       /* unless it is a clone */
	struct fcvm_snapshot snapshot;	       /* unless it boots */
	char *tag;			       /* if that is a user's */
	char title[FCVM_MAX_NAME_LENGTH + 16]; /* of a clone's origin, for messages */
	struct cache_plan cache;
	bool has_booted; /* to make the entry that is now its origin */

	bool is_forkable;		 /* by write protection */
	struct fcvm_error fork_obstacle; /* if it is not, though the user asked */
};

#define PLAN_INIT                                                                                  \
	{                                                                                          \
		.kernel = KERNEL_PLAN_INIT, .network.keeper = -1, .mounts.stage.fd = -1,           \
		.image.fd = -1, .cache = CACHE_PLAN_INIT, .snapshot.fd = -1                        \
	}

int plan_make(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err);

static inline bool plan_resumes_workload(const struct plan *plan)
{
	return plan->origin >= ORIGIN_STARTUP;
}

/* A fork is a clone too. */
static inline bool plan_is_clone(const struct plan *plan)
{
	return plan->origin >= ORIGIN_SNAPSHOT;
}

/* True if its memory is not all in files, but with the server of its parent's family. */
bool plan_has_live_origin(const struct plan *plan);

void plan_free(struct plan *plan);
