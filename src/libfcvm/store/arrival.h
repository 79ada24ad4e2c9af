/* Snapshots that are still arriving from a registry, as those who use them see it. */
#pragma once

#include "store/snapshot.h"
#include "store/vmdir.h"

/* In such a snapshot: the directory of its fetcher, and the socket in that. */
#define FCVM_SNAPSHOT_TRANSFER "transfer"
#define FCVM_FETCHER_SOCKET "fetcher.sock"

/* In any snapshot: what a clone has read first, as lines of requests. */
#define FCVM_SNAPSHOT_READS "working-set.reads"

bool fcvm_snapshot_is_partial(const struct fcvm_snapshot *snapshot);

/* True for a file that a clone reads as it goes. It needs the others whole before it starts. */
bool fcvm_snapshot_can_page(const struct fcvm_snapshot *snapshot, const char *name);

/* Leaves `*ret_fetcher` negative if the snapshot is whole. Fails if nothing is fetching it. */
int fcvm_arrival_connect(const struct fcvm_snapshot *snapshot, int *ret_fetcher,
			 struct fcvm_error *err);

/* Return when a clone can start, and when all is there. `interrupt_fd` may be negative. */
int fcvm_arrival_await_start(const struct fcvm_snapshot *snapshot, int fetcher,
			     struct fcvm_error *err);
int fcvm_arrival_await_all(const struct fcvm_snapshot *snapshot, int fetcher, int interrupt_fd,
			   struct fcvm_error *err);

/* Connects, and waits for all. */
int fcvm_arrival_finish(const struct fcvm_snapshot *snapshot, struct fcvm_error *err);

/* The same for the snapshot that a VM has its disks from, if they are not whole. */
int fcvm_arrival_finish_for_vm(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
			       struct fcvm_error *err);

/* Fails with -EBUSY if a VM has a partial file of it, which could then never be completed. */
int fcvm_arrival_check_removal(int snapshot_fd, struct fcvm_error *err);
