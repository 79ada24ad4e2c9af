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

static int set_memory_limit(struct cgroup *cgroup, uint64_t kib)
{
	char limit[32];

	cgroup->memory_limit_kib = kib;
	snprintf(limit, sizeof(limit), "%luK", (unsigned long)kib);
	return fcvm_write_setting(cgroup->fd, "memory.max", limit);
}

static int limit_memory(struct cgroup *cgroup, uint64_t available_kib)
{
	return available_kib < 2 * (uint64_t)RESERVE_KIB
		       ? 0
		       : set_memory_limit(cgroup, available_kib - RESERVE_KIB);
}

bool cgroup_is_small(const struct cgroup *cgroup)
{
	return cgroup->memory_limit_kib < SMALL_KIB;
}

void cgroup_add_memory(struct cgroup *cgroup, uint64_t kib)
{
	if (cgroup->memory_limit_kib > 0)
		set_memory_limit(cgroup, cgroup->memory_limit_kib + kib);
}

void cgroup_match_memory(struct cgroup *cgroup, const struct cgroup *other)
{
	if (other->memory_limit_kib > 0)
		set_memory_limit(cgroup, other->memory_limit_kib);
}

static int limit_tasks(const struct cgroup *cgroup, uint64_t available_kib)
{
	uint64_t most = MIN(read_counter(AT_FDCWD, "/proc/sys/kernel/threads-max", ""),
			    read_counter(AT_FDCWD, "/proc/sys/kernel/pid_max", ""));
	uint64_t wanted = MAX(available_kib / KIB_PER_TASK, PODMANS_TASKS + MAX_RESERVED_TASKS) -
			  MAX_RESERVED_TASKS;
	uint64_t possible = most - MIN(most / 3, MAX_RESERVED_TASKS);
	char limit[32];

	snprintf(limit, sizeof(limit), "%lu", (unsigned long)MIN(wanted, possible));
	return fcvm_write_setting(cgroup->fd, "pids.max", limit);
}

/*
 * Programs read their files to learn their limits. With the first, a thousand busy tasks also weigh
 * as one against the agent. A write is all or nothing, and a kernel may lack any of them.
 */
static int enable_controllers(int parent_fd)
{
	static const char *const changes[] = { "+cpu",	   "+cpuset", "+io",
					       "+hugetlb", "+rdma",   "+misc" };

	for (size_t i = 0; i < FCVM_COUNT(changes); i++)
		fcvm_write_setting(parent_fd, "cgroup.subtree_control", changes[i]);
	return fcvm_write_setting(parent_fd, "cgroup.subtree_control", "+memory +pids");
}

int cgroup_make(struct cgroup *cgroup, int parent_fd, const char *name, struct fcvm_error *err)
{
	*cgroup = (struct cgroup){ parent_fd, -1, -1, -1 };
	if (mkdirat(parent_fd, name, 0755) == 0)
		cgroup->fd = fcvm_open_dir(parent_fd, name);
	if (cgroup->fd < 0 ||
	    (cgroup->freeze_fd = openat(cgroup->fd, "cgroup.freeze", O_WRONLY | O_CLOEXEC)) < 0 ||
	    (cgroup->events_fd = openat(cgroup->fd, "cgroup.events", O_RDONLY | O_CLOEXEC)) < 0)
		return fcvm_fail_errno(err, "make the container's cgroup");
	return 0;
}

void cgroup_remove(struct cgroup *cgroup, const char *name)
{
	fcvm_close(&cgroup->events_fd);
	fcvm_close(&cgroup->freeze_fd);
	fcvm_close(&cgroup->fd);
	unlinkat(cgroup->parent_fd, name, AT_REMOVEDIR);
}

int cgroup_create(struct cgroup *cgroup, const char *parent, const char *name,
		  struct fcvm_error *err)
{
	int parent_fd = fcvm_open_dir(AT_FDCWD, parent);

	if (enable_controllers(parent_fd) < 0)
		return fcvm_fail_errno(err, "make the container's cgroup");
	int r = cgroup_make(cgroup, parent_fd, name, err);
	if (r < 0)
		return r;
	uint64_t available_kib = available_memory_kib();

	if (limit_memory(cgroup, available_kib) < 0 || limit_tasks(cgroup, available_kib) < 0)
		return fcvm_fail_errno(err, "set up the container's cgroup");
	return 0;
}

int cgroup_divide(const struct cgroup *cgroup, struct fcvm_error *err)
{
	int r = enable_controllers(cgroup->fd);

	return r < 0 ? fcvm_fail_code(err, r, "pass the cgroup's controllers on") : 0;
}

int cgroup_configure(const struct cgroup *cgroup, const struct fcvm_list *settings,
		     struct fcvm_error *err)
{
	for (size_t i = 0; i < settings->count; i++) {
		int r = write_assignment(cgroup->fd, settings->items[i]);
		if (r == -ENOENT)
			return fcvm_fail(err, r, "the guest's kernel has no controller for %s",
					 settings->items[i]);
		if (r < 0)
			return fcvm_fail_code(err, r, "set the container's %s", settings->items[i]);
	}
	return 0;
}

int cgroup_open_leaf(const struct cgroup *cgroup)
{
	if (mkdirat(cgroup->fd, LEAF, 0755) < 0 && errno != EEXIST)
		return fcvm_errno();
	return fcvm_open_dir(cgroup->fd, LEAF);
}

static bool has_event(const struct cgroup *cgroup, const char *event)
{
	char events[128] = "";

	return pread(cgroup->events_fd, events, sizeof(events) - 1, 0) > 0 && strstr(events, event);
}

bool cgroup_is_frozen(const struct cgroup *cgroup)
{
	return has_event(cgroup, "frozen 1");
}

bool cgroup_is_populated(const struct cgroup *cgroup)
{
	return has_event(cgroup, "populated 1");
}

void cgroup_watch(struct cgroup *cgroup, struct fcvm_loop *loop)
{
	fcvm_loop_watch(loop, &cgroup->events_fd, POLLPRI, fcvm_loop_set_flag,
			&cgroup->has_changed);
}

int64_t cgroup_begin_freeze(struct cgroup *cgroup)
{
	cgroup->is_told_to_freeze = write(cgroup->freeze_fd, "1", 1) == 1;
	return fcvm_now_ms() + FREEZE_WAIT_MS;
}

int cgroup_freeze(struct cgroup *cgroup, struct fcvm_error *err)
{
	int64_t deadline_ms = cgroup_begin_freeze(cgroup);

	if (!cgroup->is_told_to_freeze)
		return fcvm_fail_errno(err, "freeze the container");
	while (!cgroup_is_frozen(cgroup) &&
	       fcvm_wait_fd(cgroup->events_fd, POLLPRI, deadline_ms) == 0)
		continue;
	return 0;
}

int cgroup_thaw(struct cgroup *cgroup, struct fcvm_error *err)
{
	if (cgroup->is_told_to_freeze && write(cgroup->freeze_fd, "0", 1) < 0)
		return fcvm_fail_errno(err, "thaw the container");
	cgroup->is_told_to_freeze = false;
	return 0;
}

bool cgroup_claim_oom_kill(struct cgroup *cgroup)
{
	bool is_unclaimed =
		read_counter(cgroup->fd, "memory.events", "oom_kill ") > cgroup->oom_kills_claimed;

	cgroup->oom_kills_claimed += is_unclaimed;
	return is_unclaimed;
}

void cgroup_measure(const struct cgroup *cgroup, struct fcvm_buffer *fields)
{
	uint64_t charged = read_counter(cgroup->fd, "memory.current", "");
	/* As Docker does, this leaves out the cache that is first to go. */
	uint64_t cold_cache = read_counter(cgroup->fd, "memory.stat", "\ninactive_file ");

	fcvm_put_number(fields, FCVM_FIELD_CPU_TIME_US,
			read_counter(cgroup->fd, "cpu.stat", "usage_usec "));
	fcvm_put_number(fields, FCVM_FIELD_MEMORY_BYTES, charged - MIN(charged, cold_cache));
	fcvm_put_number(fields, FCVM_FIELD_MEMORY_LIMIT_BYTES,
			read_counter(cgroup->fd, "memory.max", ""));
	fcvm_put_number(fields, FCVM_FIELD_TASKS, read_counter(cgroup->fd, "pids.current", ""));
}
