/*
 * The client's end of a volume: between /dev/fuse, which deals in whole messages, and a stream of
 * bytes to the server. The owner moves the bytes, so this never blocks.
 */
#pragma once

#include "core/frame.h"
#include "core/mount_task.h"

struct fcvm_relay {
	int device; /* non-blocking */
	int mount;  /* for tasks */
	struct fcvm_mount_tasks *tasks;

	/*
	 * For EXPIRED, REPLAY and LIST. They wait for directories' locks, whose holders may be
	 * waiting for one of the other tasks, so they have a helper of their own.
	 */
	struct fcvm_mount_tasks *changes;
	unsigned abilities;
	pid_t replayer; /* that helper, if it replays */

	uid_t uid; /* whom the server is to show its user's files as belonging to */
	gid_t gid;
	unsigned trace_rate;

	struct fcvm_buffer requests; /* for the owner to send and consume */
	struct fcvm_buffer replies;
	size_t awaited;
	bool needs_barrier, has_seen_locks, has_resumed, is_replaying;
	bool has_looked_up; /* since it was last pruned for a snapshot */

	unsigned connection; /* the kernel's number for it */
	uint64_t init_unique, request_count;
	struct fcvm_fuse_reopened reopened; /* until its answer has come */
	struct {
		uint64_t unique;
		int64_t since_ns;
	} traced[FCVM_FUSE_TRACE_SLOTS];
};

/* Call once it is mounted at that place, as for openat(2). */
int fcvm_relay_identify(struct fcvm_relay *relay, int dirfd, const char *path);

/* Adds the kernel's next request to `requests`. Fails with -EAGAIN, or -ENODEV once unmounted. */
int fcvm_relay_take(struct fcvm_relay *relay);

/* Adds a request that tells the server so, if a replay has ended. */
void fcvm_relay_report_replay(struct fcvm_relay *relay);

/* Takes any part of the server's stream. */
int fcvm_relay_give(struct fcvm_relay *relay, struct fcvm_bytes bytes);

/*
 * True if the server has dealt with all that was taken. If need be, it adds a request to find out.
 */
bool fcvm_relay_is_drained(struct fcvm_relay *relay);

/* Call before the mount is pruned for a snapshot. */
void fcvm_relay_note_pruning(struct fcvm_relay *relay);

/* The stream of a drained relay now leads to a server that was restored from this one's state. */
void fcvm_relay_change_server(struct fcvm_relay *relay);
