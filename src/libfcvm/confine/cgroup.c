#include "confine/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "confine/cgroup_parent.h"
#include "core/clock.h"
#include "core/io.h"
#include "text/env.h"
#include "text/format.h"
#include "text/parse.h"

#define PREFIX "fcvm-"
#define CPU_PERIOD_US 100000
#define EXIT_WAIT_MS 5000

/* A controller may not have been delegated, which `fcvm doctor` reports. */
static int set_limit(int fd, const char *name, uint64_t limit)
{
	char value[32];

	snprintf(value, sizeof(value), "%llu", (unsigned long long)limit);
	int r = fcvm_write_setting(fd, name, value);

	return r == -ENOENT ? 0 : r;
}

static int set_limits(int fd, const struct fcvm_cgroup_limits *limits)
{
	int r = set_limit(fd, "memory.max", limits->memory_bytes)
			?: set_limit(fd, "cpu.max", (uint64_t)limits->cpus * CPU_PERIOD_US);

	return r < 0 ? r : set_limit(fd, "pids.max", limits->tasks);
}

int fcvm_cgroup_make(int dirfd, const struct fcvm_cgroup_limits *limits, int *ret_fd,
		     struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *parent = NULL;
	char path[PATH_MAX], digits[17];

	int r = fcvm_cgroup_choose_parent(&parent, err);
	if (r < 0 || !parent)
		return r;
	fcvm_cgroup_prepare_parent(parent);
	if (fcvm_random_hex(digits, sizeof(digits) - 1) < 0)
		return fcvm_fail_errno(err, "get random bytes");
	snprintf(path, sizeof(path), "%s/" PREFIX "%s", parent, digits);
	if (symlinkat(path, dirfd, FCVM_CGROUP_LINK) < 0)
		return fcvm_fail_errno(err, "make the VM's files");
	*ret_fd = mkdir(path, 0755) < 0 ? fcvm_errno() : fcvm_open_dir(AT_FDCWD, path);
	r = *ret_fd < 0 ? *ret_fd : set_limits(*ret_fd, limits);
	if (r == 0)
		return 0;
	fcvm_close(ret_fd);
	fcvm_cgroup_remove(dirfd);
	/* One that nobody asked for was not to be had after all. */
	return fcvm_getenv(FCVM_CGROUP_VARIABLE)
		       ? fcvm_fail_code(err, r, "make a cgroup in %s", parent)
		       : 0;
}

static void await_empty(int dirfd)
{
	FCVM_AUTO_CLOSE int fd =
		openat(dirfd, FCVM_CGROUP_LINK "/cgroup.events", O_RDONLY | O_CLOEXEC);
	int64_t deadline_ms = fcvm_now_ms() + EXIT_WAIT_MS;
	char events[256] = "";

	while (pread(fd, events, sizeof(events) - 1, 0) > 0 && strstr(events, "populated 1") &&
	       fcvm_wait_fd(fd, POLLPRI, deadline_ms) == 0)
		continue;
}

void fcvm_cgroup_remove(int dirfd)
{
	char path[PATH_MAX] = "";

	if (readlinkat(dirfd, FCVM_CGROUP_LINK, path, sizeof(path) - 1) < 0)
		return;
	if (fcvm_after_prefix(basename(path), PREFIX) && rmdir(path) < 0 && errno == EBUSY) {
		await_empty(dirfd);
		rmdir(path);
	}
	unlinkat(dirfd, FCVM_CGROUP_LINK, 0);
}
