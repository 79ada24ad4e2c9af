/* How a container differs from the usual one: part of the payload of its workload's START. */
#pragma once

#include <linux/capability.h>

#include "core/frame.h"
#include "core/list.h"

#define FCVM_CAP(name) (1ULL << CAP_##name)

/* Docker's set without MKNOD, which needs a filter on the opening of devices. */
#define FCVM_USUAL_CAPABILITIES                                                                    \
	(FCVM_CAP(AUDIT_WRITE) | FCVM_CAP(CHOWN) | FCVM_CAP(DAC_OVERRIDE) | FCVM_CAP(FOWNER) |     \
	 FCVM_CAP(FSETID) | FCVM_CAP(KILL) | FCVM_CAP(NET_BIND_SERVICE) | FCVM_CAP(NET_RAW) |      \
	 FCVM_CAP(SETFCAP) | FCVM_CAP(SETGID) | FCVM_CAP(SETPCAP) | FCVM_CAP(SETUID) |             \
	 FCVM_CAP(SYS_CHROOT))

enum fcvm_container_flag {
	FCVM_CONTAINER_READ_ONLY = 1 << 0,
	FCVM_CONTAINER_NO_NEW_PRIVILEGES = 1 << 1,
	FCVM_CONTAINER_UNFILTERED = 1 << 2, /* by the usual seccomp filter */
	FCVM_CONTAINER_OWNS_CGROUP = 1 << 3,
	FCVM_CONTAINER_NO_SHM = 1 << 4,
	FCVM_CONTAINER_FUSE = 1 << 5,
	FCVM_CONTAINER_TUN = 1 << 6,
};

/* Those of Linux, which are the same on x86-64 and arm64. */
#define FCVM_ULIMIT_COUNT 16

struct fcvm_ulimit {
	bool is_set;
	uint64_t soft, hard;
};

/* All zeros is the usual container. */
struct fcvm_container_order {
	uint64_t flags;
	uint64_t toggled_capabilities; /* where it differs from the usual set */
	uint64_t shm_bytes;
	int64_t oom_score_adj;
	struct fcvm_ulimit ulimits[FCVM_ULIMIT_COUNT];
	struct fcvm_list groups;
	struct fcvm_list sysctls, cgroup_settings; /* each is FILE=VALUE */
	struct fcvm_buffer filter;		   /* a seccomp program of its own */
};

static inline uint64_t fcvm_container_capabilities(const struct fcvm_container_order *order)
{
	return FCVM_USUAL_CAPABILITIES ^ order->toggled_capabilities;
}

/* Appends nothing for the usual container. */
void fcvm_container_order_encode(const struct fcvm_container_order *order, struct fcvm_buffer *out);

/* Fills in a zeroed `order`, which the caller frees even on failure. */
int fcvm_container_order_decode(struct fcvm_bytes fields, struct fcvm_container_order *order);
void fcvm_container_order_free(struct fcvm_container_order *order);
