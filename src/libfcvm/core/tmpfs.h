/* The options of a tmpfs, which the host checks and the agent follows. */
#pragma once

#include "core/error.h"
#include "core/mount_order.h"

struct fcvm_tmpfs {
	unsigned long flags; /* as for mount(2) */
	char data[FCVM_MOUNT_OPTIONS_SIZE];
	bool has_mode;
};

/* `text` has words as for mount(8), or is empty. As in Docker, they follow noexec,nosuid,nodev. */
int fcvm_tmpfs_parse(const char *text, struct fcvm_tmpfs *ret, struct fcvm_error *err);
