/*
 * A pod is a VM whose containers an engine makes, through fcvm-oci. These are the parts of the link
 * that only it uses. fcvm-link(7) says which frames have them.
 */
#pragma once

#include <limits.h>

#include "core/frame.h"

/* A share is a tree of files that containers mount. Its number is that of its channel. */
#define FCVM_FIRST_SHARE_CHANNEL 0xC0000000U

#define FCVM_MAX_POD_MOUNTS 512 /* of one container */
#define FCVM_MAX_POD_ANSWER (64 * FCVM_KIB)
#define FCVM_CONTAINER_ID_SIZE (NAME_MAX + 1)

/* In place of a container's id, for the namespaces of the workload of the VM's snapshot. */
#define FCVM_POD_WORKLOAD "/workload"

/* The REQUEST of an ASK. All but the first and the last are about its CONTAINER. */
enum fcvm_pod_request {
	FCVM_POD_CONNECT = 1, /* takes on the MTU, and each ADDRESS and ROUTE */
	FCVM_POD_RELEASE = 2, /* lets the first process run its command */
	FCVM_POD_SIGNAL = 3,
	FCVM_POD_SIGNAL_ALL = 4,
	FCVM_POD_PAUSE = 5,
	FCVM_POD_UNPAUSE = 6,
	FCVM_POD_MEASURE = 7,
	FCVM_POD_UPDATE = 8, /* writes each CGROUP_SETTING */
	FCVM_POD_LIST = 9,   /* the answer has an ARGUMENT for each process: its id and command */
	FCVM_POD_DESCRIBE = 10, /* it has the START of the workload that waits to be adopted */
};

/* Host and guest have one architecture, so the next two travel as they are. */

struct fcvm_credentials {
	uint64_t bounding, effective, permitted, inheritable, ambient; /* capabilities */
	uint64_t umask;
};

/* An address of the guest's card is a route that has only the first three. */
struct fcvm_route {
	uint8_t family, prefix_length;
	uint8_t address[16];
	uint8_t table;
	bool has_gateway;
	uint8_t gateway[16], source[16];
	uint32_t metric;
};

enum fcvm_pod_mount_kind {
	FCVM_POD_MOUNT_NEW,	  /* a file system of that `type` */
	FCVM_POD_MOUNT_FILLED,	  /* a tmpfs that takes the files that it hides */
	FCVM_POD_MOUNT_SHARE,	  /* the first mount is one, and is the root */
	FCVM_POD_MOUNT_DEVICE,	  /* the guest's own, at the path in `source` */
	FCVM_POD_MOUNT_TERMINALS, /* the container's devpts, which the agent has made */
	FCVM_POD_MOUNT_KEPT,	  /* an adopted workload's own, which takes any `data` */
};

struct fcvm_pod_mount {
	uint64_t kind;
	uint64_t flags, propagation; /* of mount(2) */
	uint32_t share;
	char type[32], source[256], target[PATH_MAX], data[1024];
};

/* Appends it as one MOUNT field. */
void fcvm_pod_mount_encode(const struct fcvm_pod_mount *mount, struct fcvm_buffer *out);

/* Takes the next off the fields of a START. False if there is none. */
bool fcvm_pod_next_mount(struct fcvm_bytes *fields, struct fcvm_pod_mount *ret_mount);
