/* What the agent is to mount in the container: the payload of MOUNT. */
#pragma once

#include <limits.h>

#include "core/frame.h"

/* A mount's stream, if it has one, is on this channel plus its place among the mounts. */
#define FCVM_FIRST_MOUNT_CHANNEL 0x80000000U

#define FCVM_MAX_MOUNTS 64
#define FCVM_MOUNT_OPTIONS_SIZE 256

/* Beside the container, what is not served is mounted here, under its place among the mounts. */
#define FCVM_GUEST_MOUNTS "/mounts"

enum fcvm_mount_order_kind {
	FCVM_ORDER_VOLUME = 0,
	FCVM_ORDER_ANONYMOUS = 1, /* on the scratch disk, with what the image has in its place */
	FCVM_ORDER_DISK = 2,
	FCVM_ORDER_OVERLAID_DISK = 3, /* read-only itself, with writes going to the scratch disk */
	FCVM_ORDER_NFS = 4,
	FCVM_ORDER_DISK_VOLUME = 5,
	FCVM_ORDER_TMPFS = 6,
};

enum fcvm_mount_order_flag {
	FCVM_ORDER_READ_ONLY = 1 << 0,
	FCVM_ORDER_FILE = 1 << 1,
	FCVM_ORDER_FRESH =
		1 << 3, /* it goes to the workload's user, if the image has no such place */
	FCVM_ORDER_NEVER_SEEDED = 1 << 4,
};

struct fcvm_mount_order {
	uint64_t kind, flags;
	char source[PATH_MAX], target[PATH_MAX];
	char options[FCVM_MOUNT_OPTIONS_SIZE];
};

void fcvm_mount_order_encode(const struct fcvm_mount_order *order, struct fcvm_buffer *out);
void fcvm_mount_order_decode(struct fcvm_bytes fields, struct fcvm_mount_order *ret_order);
