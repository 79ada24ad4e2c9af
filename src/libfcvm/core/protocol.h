/*
 * The numbers of the link between runner and agent, and of the runner's control socket.
 * fcvm-link(7) gives their meaning.
 *
 * A snapshot holds the agent that took it, so a number never changes its meaning. Add new ones, and
 * raise FCVM_LINK_VERSION when the host must know whether an agent understands them.
 */
#pragma once

#define FCVM_LINK_VERSION 2
#define FCVM_LINK_VERSION_WITH_NETWORK 2
#define FCVM_CONTROL_VERSION 1

#define FCVM_LINK_VSOCK_PORT 1023

/* The container's first process. Channel 0 is the VM itself. */
#define FCVM_WORKLOAD_CHANNEL 1

enum fcvm_frame_type {
	FCVM_FRAME_ACK = 1,

	/* One stream of a channel. */
	FCVM_FRAME_DATA = 2,
	FCVM_FRAME_EOF = 3,
	FCVM_FRAME_CREDIT = 4,
	FCVM_FRAME_UNWANTED = 5,

	/* A channel's process. */
	FCVM_FRAME_START = 16,
	FCVM_FRAME_STARTED = 17,
	FCVM_FRAME_SIGNAL = 18,
	FCVM_FRAME_RESIZE = 19,
	FCVM_FRAME_EXIT = 20,

	/* The VM. */
	FCVM_FRAME_IDENTITY = 32,
	FCVM_FRAME_READY = 33,
	FCVM_FRAME_FREEZE = 34,
	FCVM_FRAME_FROZEN = 35,
	FCVM_FRAME_THAW = 36,
	FCVM_FRAME_CHECK_HEALTH = 37,
	FCVM_FRAME_HEALTH = 38,
	FCVM_FRAME_MEASURE = 39,
	FCVM_FRAME_USAGE = 40,

	/* The control socket alone. */
	FCVM_FRAME_SNAPSHOT = 64,
	FCVM_FRAME_STOP = 65,
	FCVM_FRAME_KILL = 66,
	FCVM_FRAME_DESTROY = 67,
	FCVM_FRAME_WAIT = 68,
	FCVM_FRAME_DONE = 69,
	FCVM_FRAME_FAILED = 70,
	FCVM_FRAME_DETACH = 71,
};

enum fcvm_field_tag {
	FCVM_FIELD_OFFSET = 1,
	FCVM_FIELD_BYTES = 2,
	FCVM_FIELD_ARGUMENT = 3,
	FCVM_FIELD_VARIABLE = 4,
	FCVM_FIELD_USER = 5,
	FCVM_FIELD_DIRECTORY = 6,
	FCVM_FIELD_FLAGS = 7,
	FCVM_FIELD_ROWS = 8,
	FCVM_FIELD_COLUMNS = 9,
	FCVM_FIELD_SIGNAL = 10,
	FCVM_FIELD_STATUS = 11,
	FCVM_FIELD_MESSAGE = 12,
	FCVM_FIELD_OUT_OF_MEMORY = 13,
	FCVM_FIELD_TIME_NS = 14,
	FCVM_FIELD_SEED = 15,
	FCVM_FIELD_HOSTNAME = 16,
	FCVM_FIELD_TIMEOUT_MS = 17,
	FCVM_FIELD_PORT = 18,
	FCVM_FIELD_REQUEST = 19,
	FCVM_FIELD_HEALTHY = 20,
	FCVM_FIELD_CPU_TIME_US = 21,
	FCVM_FIELD_MEMORY_BYTES = 22,
	FCVM_FIELD_MEMORY_LIMIT_BYTES = 23,
	FCVM_FIELD_TASKS = 24,
	FCVM_FIELD_MTU = 25,
	FCVM_FIELD_RESOLVER = 26,
	FCVM_FIELD_HOSTS = 27,
	FCVM_FIELD_DELIVERY = 28,
	FCVM_FIELD_PID = 29,
};

/* Exit statuses that are not the workload's own, as in Docker. */
enum {
	FCVM_EXIT_FAILURE = 125,
	FCVM_EXIT_CANNOT_RUN = 126,
	FCVM_EXIT_NOT_FOUND = 127,
	FCVM_EXIT_SIGNALLED = 128,
};
