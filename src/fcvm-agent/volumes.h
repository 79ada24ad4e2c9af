/* The mounts that the host has ordered, and the streams of those that are volumes. */
#pragma once

#include "core/link.h"
#include "mounter.h"

struct volumes {
	struct workload *workload;
	struct mount *mounts[FCVM_MAX_MOUNTS];
	struct volume *served[FCVM_MAX_MOUNTS]; /* NULL for other kinds of mount */
	size_t count;

	struct fcvm_mount_tasks tasks;
	unsigned trace_rate;
	bool has_helper, are_attaching;

	/* Requests then stay with the kernel, so that a snapshot has none that is under way. */
	bool are_held;
};

/* Takes MOUNT, and the frames of mounts' channels. */
int volumes_receive(struct volumes *volumes, struct fcvm_link *link,
		    const struct fcvm_frame *frame);

/* Has one request in `rate` traced from now on, or none. */
void volumes_trace(struct volumes *volumes, unsigned rate);

/* Starts mounting all in the container, whose workload is released at the end. */
int volumes_attach(struct volumes *volumes, struct fcvm_error *err);

/* Fails if the helper has gone. */
int volumes_watch(struct volumes *volumes, struct fcvm_loop *loop, struct fcvm_error *err);

/* Starts writing out what the guest has cached: for a snapshot, or else for the VM's end. */
void volumes_flush(struct volumes *volumes, bool is_for_snapshot);

/* True once that is done, and the servers have dealt with every request. */
bool volumes_are_drained(struct volumes *volumes);

/* In a clone. Until they have resumed, the guest may have the source's files cached. */
void volumes_change_host(struct volumes *volumes);
bool volumes_have_resumed(const struct volumes *volumes);
