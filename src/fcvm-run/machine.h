/*
 * One run of a VMM, with all that starts and ends with it: its disks, its memory, the link to its
 * agent and the servers of its volumes.
 */
#pragma once

#include "agent.h"
#include "control/memory_client.h"
#include "own_disks.h"
#include "timeline.h"
#include "volume_servers.h"

struct machine {
	const struct plan *plan;
	const struct fcvm_link_events *events; /* what the agent says goes here */
	void *owner;

	struct fcvm_vmm vmm;
	struct fcvm_rings rings;
	struct fcvm_memory_client memory_client;
	struct own_disks disks;
	struct agent agent;
	struct volume_servers volumes;
	const char *boot_protocol;
	bool vmm_has_exited, memory_has_failed;

	/* For a save that waits until the origin has all arrived. */
	int arrival;	    /* where the fetcher is to answer */
	int arrival_result; /* its failure, for one turn of the loop */
	struct fcvm_error arrival_error;

	/* What saves have found out. */
	bool has_own_layer;  /* of a live origin's pages, which are otherwise in no file */
	bool cannot_protect; /* though its memory server could */
	struct fcvm_error fork_obstacle; /* why its forks copy, if it was to be forkable */
};

void machine_init(struct machine *machine, const struct plan *plan,
		  const struct fcvm_link_events *events, void *owner);

/*
 * Starts it in the VM's directory from the plan's origin, in place of any earlier run. With
 * `stamps_files`, the volumes' servers note what the guest reads, for a startup snapshot.
 */
int machine_start(struct machine *machine, int dirfd, bool stamps_files, struct timeline *timeline,
		  struct fcvm_error *err);

/* Sets what a record's "config" says of this run. */
void machine_describe(const struct machine *machine, cJSON *config);

/* Returns when the loop must wake next. */
int64_t machine_watch(struct machine *machine, struct fcvm_loop *loop);

/* Fails, with the VMM ended or of no more use, if the guest, the VMM or a server has failed. */
int machine_check(struct machine *machine, struct fcvm_error *err);

/* True, with the reason, if a server of its memory or its disks has failed. */
bool machine_has_lost_server(struct machine *machine, struct fcvm_error *ret_why);

/* The console's last lines, and any panic before them. With `wants_all`, all that was kept. */
void machine_read_console(struct machine *machine, bool wants_all, struct fcvm_list *lines);

/* Returns 1 once it can be saved, and 0 while it runs on files that are still arriving. */
int machine_await_arrival(struct machine *machine, struct fcvm_error *err);

/* True if its forks may still need pages that only it has. */
bool machine_backs_forks(const struct machine *machine);

/* Returns when they no longer do. */
void machine_release_forks(const struct machine *machine);

void machine_stop(struct machine *machine);
void machine_free(struct machine *machine);
