#include "cgroup.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/clock.h"
#include "core/frame.h"
#include "core/io.h"
#include "counters.h"

/* Left for the agent's buffers and for `exec --vm` when the container has taken all it may. */
#define RESERVE_KIB 6144

/* Likewise, of the kernel's tasks. */
#define MAX_RESERVED_TASKS 512

/* The container has what the kernel would allow its memory, less those, or what Podman allows. */
#define KIB_PER_TASK 128
#define PODMANS_TASKS 2048

#define SMALL_KIB (256 * FCVM_KIB)
#define FREEZE_WAIT_MS 2000
#define LEAF "fcvm-exec"

static int parent_fd = -1, directory = -1, freeze_fd = -1, events_fd = -1;
static uint64_t memory_limit_kib; /* or 0 for none */
static bool frozen;

static int set_memory_limit(uint64_t kib)
{
	char limit[32];

	memory_limit_kib = kib;
	snprintf(limit, sizeof(limit), "%luK", (unsigned long)kib);
	return fcvm_write_setting(directory, "memory.max", limit);
}

static int limit_memory(uint64_t available_kib)
{
	return available_kib < 2 * (uint64_t)RESERVE_KIB
		       ? 0
		       : set_memory_limit(available_kib - RESERVE_KIB);
}

bool cgroup_is_small(void)
{
	return memory_limit_kib < SMALL_KIB;
}

void cgroup_add_memory(uint64_t kib)
{
	if (memory_limit_kib > 0)
		set_memory_limit(memory_limit_kib + kib);
}

static int limit_tasks(uint64_t available_kib)
{
	uint64_t most = MIN(read_counter(AT_FDCWD, "/proc/sys/kernel/threads-max", ""),
			    read_counter(AT_FDCWD, "/proc/sys/kernel/pid_max", ""));
	uint64_t wanted = MAX(available_kib / KIB_PER_TASK, PODMANS_TASKS + MAX_RESERVED_TASKS) -
			  MAX_RESERVED_TASKS;
	uint64_t possible = most - MIN(most / 3, MAX_RESERVED_TASKS);
	char limit[32];

	snprintf(limit, sizeof(limit), "%lu", (unsigned long)MIN(wanted, possible));
	return fcvm_write_setting(directory, "pids.max", limit);
}

/*
 * Programs read their files to learn their limits. With the first, a thousand busy tasks also weigh
 * as one against the agent. A write is all or nothing, and a kernel may lack any of them.
 */
static void enable_other_controllers(void)
{
	static const char *const changes[] = { "+cpu",	   "+cpuset", "+io",
					       "+hugetlb", "+rdma",   "+misc" };

	for (size_t i = 0; i < FCVM_COUNT(changes); i++)
		fcvm_write_setting(parent_fd, "cgroup.subtree_control", changes[i]);
}

int cgroup_create(const char *parent, struct fcvm_error *err)
{
	parent_fd = fcvm_open_dir(AT_FDCWD, parent);
	enable_other_controllers();
	if (fcvm_write_setting(parent_fd, "cgroup.subtree_control", "+memory +pids") < 0 ||
	    mkdirat(parent_fd, "container", 0755) < 0)
		return fcvm_fail_errno(err, "make the container's cgroup");
	uint64_t available_kib = available_memory_kib();

	directory = fcvm_open_dir(parent_fd, "container");
	freeze_fd = openat(directory, "cgroup.freeze", O_WRONLY | O_CLOEXEC);
	events_fd = openat(directory, "cgroup.events", O_RDONLY | O_CLOEXEC);
	if (freeze_fd < 0 || events_fd < 0 || limit_memory(available_kib) < 0 ||
	    limit_tasks(available_kib) < 0)
		return fcvm_fail_errno(err, "set up the container's cgroup");
	return 0;
}

int cgroup_fd(void)
{
	return directory;
}

int cgroup_parent_fd(void)
{
	return parent_fd;
}

int cgroup_open_leaf(void)
{
	if (mkdirat(directory, LEAF, 0755) < 0 && errno != EEXIST)
		return fcvm_errno();
	return fcvm_open_dir(directory, LEAF);
}

bool cgroup_is_frozen(void)
{
	char events[128] = "";

	return pread(events_fd, events, sizeof(events) - 1, 0) > 0 && strstr(events, "frozen 1");
}

void cgroup_watch(struct fcvm_loop *loop)
{
	static bool has_changed;

	fcvm_loop_watch(loop, &events_fd, POLLPRI, fcvm_loop_set_flag, &has_changed);
}

int64_t cgroup_begin_freeze(void)
{
	frozen = write(freeze_fd, "1", 1) == 1;
	return fcvm_now_ms() + FREEZE_WAIT_MS;
}

int cgroup_freeze(struct fcvm_error *err)
{
	int64_t deadline_ms = cgroup_begin_freeze();

	if (!frozen)
		return fcvm_fail_errno(err, "freeze the container");
	while (!cgroup_is_frozen() && fcvm_wait_fd(events_fd, POLLPRI, deadline_ms) == 0)
		continue;
	return 0;
}

int cgroup_thaw(struct fcvm_error *err)
{
	if (frozen && write(freeze_fd, "0", 1) < 0)
		return fcvm_fail_errno(err, "thaw the container");
	frozen = false;
	return 0;
}

uint64_t cgroup_oom_kills(void)
{
	return read_counter(directory, "memory.events", "oom_kill ");
}

void cgroup_measure(struct fcvm_buffer *fields)
{
	uint64_t charged = read_counter(directory, "memory.current", "");
	/* As Docker does, this leaves out the cache that is first to go. */
	uint64_t cold_cache = read_counter(directory, "memory.stat", "\ninactive_file ");

	fcvm_put_number(fields, FCVM_FIELD_CPU_TIME_US,
			read_counter(directory, "cpu.stat", "usage_usec "));
	fcvm_put_number(fields, FCVM_FIELD_MEMORY_BYTES, charged - MIN(charged, cold_cache));
	fcvm_put_number(fields, FCVM_FIELD_MEMORY_LIMIT_BYTES,
			read_counter(directory, "memory.max", ""));
	fcvm_put_number(fields, FCVM_FIELD_TASKS, read_counter(directory, "pids.current", ""));
}
