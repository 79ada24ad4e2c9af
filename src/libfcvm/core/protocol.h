/*
 * The numbers of the link between runner and agent, and of the runner's control socket.
 * fcvm-link(7) gives their meaning.
 *
 * A snapshot holds the agent that took it, so a number never changes its meaning. Add new ones, and
 * raise FCVM_LINK_VERSION when the host must know whether an agent understands them.
 */
#pragma once

#define FCVM_LINK_VERSION 5
#define FCVM_LINK_VERSION_WITH_TIMEOUTS 5
#define FCVM_LINK_VERSION_WITH_PAUSES 5 /* and with FCVM_FREEZE_SYNCS */
#define FCVM_LINK_VERSION_WITH_TRIM 5
#define FCVM_LINK_VERSION_WITH_JOURNAL 5 /* its disk has one, and its guest flushes */
#define FCVM_LINK_VERSION_WITH_PEERS 5
#define FCVM_LINK_VERSION_WITH_PRIVILEGED_EXEC 5
#define FCVM_CONTROL_VERSION 1

#define FCVM_LINK_VSOCK_PORT 1023

#define FCVM_AGENT_PATH "/init"

/*
 * The agent, run with this, a directory and its device, reads ranges of that disk until its input
 * ends, and writes the parts of them that are free. Each is a start and an end of 8 bytes. With a
 * further argument it syncs first.
 */
#define FCVM_AGENT_LISTS_FREE "--list-free"
#define FCVM_RANGE_SIZE 16
#define FCVM_MAX_RANGES_ASKED 1024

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
	FCVM_FRAME_SETTLE = 41,
	FCVM_FRAME_SETTLED = 42,
	FCVM_FRAME_RECALL = 43,
	FCVM_FRAME_TIMELINE = 44,
	FCVM_FRAME_PAUSE = 45,
	FCVM_FRAME_PAUSED = 46,
	FCVM_FRAME_UNPAUSE = 47,

	/* A mount's channel. */
	FCVM_FRAME_MOUNT = 48,

	/* The control socket alone. */
	FCVM_FRAME_SNAPSHOT = 64,
	FCVM_FRAME_STOP = 65,
	FCVM_FRAME_KILL = 66,
	FCVM_FRAME_DESTROY = 67,
	FCVM_FRAME_WAIT = 68,
	FCVM_FRAME_DONE = 69,
	FCVM_FRAME_FAILED = 70,
	FCVM_FRAME_DETACH = 71,
	FCVM_FRAME_FORK = 72,
	FCVM_FRAME_SUSPEND = 73,
	FCVM_FRAME_ATTACH = 74,
	FCVM_FRAME_CONSOLE = 75,
	FCVM_FRAME_RENAME = 76,

	/* From a runner to the server of a family of forks. */
	FCVM_FRAME_SHARE = 80,
	FCVM_FRAME_USE_UFFD = 81,
	FCVM_FRAME_BEGIN_POINT = 82,
	FCVM_FRAME_CANCEL_POINT = 83,
	FCVM_FRAME_FIX_POINT = 84,
	FCVM_FRAME_SAVE_SHARED = 85,
	FCVM_FRAME_WRITE_LAYER = 86,

	/* From a runner to the server of a disk. */
	FCVM_FRAME_PREPARE_SEAL = 96,
	FCVM_FRAME_SEAL = 97,
	FCVM_FRAME_TRIM = 98,
	FCVM_FRAME_FLUSH = 99,
};

enum fcvm_field_tag {
	FCVM_FIELD_OFFSET = 1,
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
	FCVM_FIELD_KIND = 30,
	FCVM_FIELD_SOURCE = 31,
	FCVM_FIELD_OPTIONS = 32,
	FCVM_FIELD_TRACE_RATE = 33,
	FCVM_FIELD_TAKES_REQUESTS = 34,
	FCVM_FIELD_RUNS_VMS = 35,
	FCVM_FIELD_SPAN = 36,
	FCVM_FIELD_AGE_US = 37,
	FCVM_FIELD_DURATION_US = 38,
	FCVM_FIELD_INTERVAL_MS = 39,
	FCVM_FIELD_START_PERIOD_MS = 40,
	FCVM_FIELD_RETRIES = 41,
	FCVM_FIELD_PEERS = 42,
	FCVM_FIELD_CONTAINER_FLAGS = 43,
	FCVM_FIELD_CAPABILITIES = 44,
	FCVM_FIELD_SHM_BYTES = 45,
	FCVM_FIELD_OOM_SCORE_ADJ = 46,
	FCVM_FIELD_ULIMIT = 47,
	FCVM_FIELD_GROUP = 48,
	FCVM_FIELD_SYSCTL = 49,
	FCVM_FIELD_CGROUP_SETTING = 50,
	FCVM_FIELD_FILTER = 51,
	FCVM_FIELD_START_INTERVAL_MS = 52,
};

/* The FLAGS of a FREEZE. */
enum {
	FCVM_FREEZE_SYNCS = 1 << 0, /* the scratch disk is written out, to be of use by itself */
};

/* The FLAGS of a FORK. */
enum {
	FCVM_FORK_HOLDS = 1 << 0, /* the VM stays frozen and cut off, until the client sends THAW */
};

/* What a disk's server asks of its runner, in one byte. */
enum fcvm_disk_wish {
	FCVM_WISH_TRIM,
	FCVM_WISH_DROP_CACHE,
};

/* The KIND of a SPAN. */
enum fcvm_span_kind {
	FCVM_SPAN_KERNEL,
	FCVM_SPAN_INITCALL,
	FCVM_SPAN_AGENT,
	FCVM_SPAN_MODULE,
};

/* Exit statuses that are not the workload's own, as in Docker. */
enum {
	FCVM_EXIT_FAILURE = 125,
	FCVM_EXIT_CANNOT_RUN = 126,
	FCVM_EXIT_NOT_FOUND = 127,
	FCVM_EXIT_SIGNALLED = 128,
};
