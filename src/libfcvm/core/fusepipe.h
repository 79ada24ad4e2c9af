/*
 * A volume's stream is the kernel's FUSE protocol, with these additions; see fcvm-link(7). One end
 * may be an agent in an old snapshot, so the numbers never change their meaning.
 */
#pragma once

#include <linux/fuse.h>

#include "core/base.h"

/* A whole request fits in a channel's overdraft. */
#define FCVM_FUSE_MAX_DATA (512 * FCVM_KIB)
#define FCVM_FUSE_MAX_MESSAGE (FCVM_FUSE_MAX_DATA + 8 * FCVM_KIB)

enum fcvm_fuse_opcode {
	FCVM_FUSE_BARRIER = 0x10000,  /* answered once all earlier FORGETs have been heeded */
	FCVM_FUSE_TRACE = 0x10001,    /* has the time that the request of its `unique` took */
	FCVM_FUSE_REPLAYED = 0x10002, /* the last REPLAY is done; it has no answer */
};

/* What a client can do, in the `node` of its INIT. */
enum fcvm_fuse_ability {
	FCVM_FUSE_HEEDS_EXPIRY = 1 << 0, /* and PRUNE */
	FCVM_FUSE_REPLAYS = 1 << 1,
};

enum fcvm_fuse_notice {
	FCVM_FUSE_REFRESH = 0x10000, /* struct fcvm_fuse_refresh */
	FCVM_FUSE_PRUNE = 0x10001,   /* forget the files that are not in use */
	FCVM_FUSE_RESUMED = 0x10002, /* a restored server has sent its last REFRESH */
	FCVM_FUSE_RESIZED = 0x10003, /* struct fcvm_fuse_resized */
	FCVM_FUSE_EXPIRED = 0x10004, /* the kernel's own notices of invalidation, end to end */
	FCVM_FUSE_REPLAY = 0x10005,  /* struct fcvm_fuse_replay */
	FCVM_FUSE_LIST = 0x10006,    /* the path of a directory whose files will be wanted */
};

/* The most that any of the last three holds. */
#define FCVM_FUSE_MAX_TASK_BYTES (9 * FCVM_KIB)

/*
 * Repeat a change of the host's, so that the kernel raises its events. A path from the root
 * follows, and for a move another, each with a NUL.
 */
struct fcvm_fuse_replay {
	uint32_t events; /* inotify's; a move is IN_MOVE */
};

/* Asking for this attribute tells the server that something is about to be mounted on the node. */
#define FCVM_FUSE_MOUNT_POINT_XATTR "trusted.fcvm.mount-point"

/* The flags of a runner's order to a server to save its state. */
enum fcvm_volume_save_flag {
	FCVM_SAVE_STAMPS = 1 << 0, /* it is to hold only while nothing that was read has changed */
	FCVM_SAVE_FOR_COPY = 1 << 1, /* clones will have a copy of the files */
};

/* Drop all that is cached of a file. Then, unless `unique` is 0, tell that request it succeeded. */
struct fcvm_fuse_refresh {
	uint64_t node, unique;
};

/* Ask for an open file's attributes. sendfile(2) never would, and stops at the size that it knows.
 */
struct fcvm_fuse_resized {
	uint64_t node, generation;
};

/* The same, with the number of an OPEN whose answer follows and is to wait for that. */
struct fcvm_fuse_reopened {
	struct fcvm_fuse_resized file;
	uint64_t unique;
};

/* The kernel's header, whose last member has another name in each of its releases. */
struct fcvm_fuse_request {
	uint32_t length, opcode;
	uint64_t unique, node;
	uint32_t uid, gid, pid;
	uint16_t extension_length;
	uint8_t is_traced;
	uint8_t is_replayed; /* to be answered as if it were done, and not done */
};

/* Both ends remember the times of this many traced requests. */
#define FCVM_FUSE_TRACE_SLOTS 256

static inline size_t fcvm_fuse_trace_slot(uint64_t unique)
{
	return unique / 2 % FCVM_FUSE_TRACE_SLOTS;
}
