#include "confine/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <linux/magic.h>

#include "core/clock.h"
#include "core/io.h"
#include "text/env.h"
#include "text/format.h"
#include "text/parse.h"

#define VARIABLE "FCVM_CGROUP"
#define HIERARCHY "/sys/fs/cgroup"
#define PREFIX "fcvm-"
#define CPU_PERIOD_US 100000
#define EXIT_WAIT_MS 5000

struct line {
	char text[256];
};

static struct line read_setting(int fd, const char *name)
{
	FCVM_AUTO_CLOSE int file = openat(fd, name, O_RDONLY | O_CLOEXEC);
	struct line line = { "" };

	if (read(file, line.text, sizeof(line.text) - 1) < 0)
		line.text[0] = '\0';
	return line;
}

static bool is_cgroup(const char *path)
{
	struct statfs system;

	return statfs(path, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC;
}

static bool can_hold_groups(int fd)
{
	return strstr(read_setting(fd, "cgroup.subtree_control").text, "memory") &&
	       faccessat(fd, ".", W_OK, AT_EACCESS) == 0 &&
	       faccessat(fd, "cgroup.procs", W_OK, AT_EACCESS) == 0;
}

static bool has_limits(int fd)
{
	static const char *const settings[] = { "memory.max", "memory.high", "cpu.max",
						"cpuset.cpus", "io.max" };

	for (size_t i = 0; i < FCVM_COUNT(settings); i++) {
		struct line value = read_setting(fd, settings[i]);

		if (value.text[0] >= '0' && value.text[0] <= '9')
			return true;
	}
	return false;
}

/*
 * A group that has processes can have no limited children. So this is the nearest one above ours
 * that can, unless the VMM would escape a limit on the way.
 */
static char *find_parent(void)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer own = { 0 };
	char path[PATH_MAX];

	if (!is_cgroup(HIERARCHY) ||
	    fcvm_read_file(AT_FDCWD, "/proc/self/cgroup", FCVM_MIB, &own) < 0)
		return NULL;
	const char *line = strstr(fcvm_buffer_text(&own) ?: "", "0::/");

	if (!line || strstr(line, "/.."))
		return NULL;
	snprintf(path, sizeof(path), HIERARCHY "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
	for (; strlen(path) >= strlen(HIERARCHY); *strrchr(path, '/') = '\0') {
		FCVM_AUTO_CLOSE int fd = fcvm_open_dir(AT_FDCWD, path);

		if (can_hold_groups(fd))
			return strdup(path);
		if (fd < 0 || has_limits(fd))
			break;
	}
	return NULL;
}

static int take_named_parent(const char *path, char **ret_path, struct fcvm_error *err)
{
	static const char *const controllers[] = { "+memory", "+cpu", "+pids" };
	FCVM_AUTO_CLOSE int fd = path[0] == '/' ? fcvm_open_dir(AT_FDCWD, path) : -1;

	if (fd < 0 || !is_cgroup(path))
		return fcvm_fail(err, -EINVAL,
				 VARIABLE ": \"%.200s\" is neither none nor the whole path of a "
					  "cgroup of version 2",
				 path);
	for (size_t i = 0; i < FCVM_COUNT(controllers); i++)
		fcvm_write_setting(fd, "cgroup.subtree_control", controllers[i]);
	if (!can_hold_groups(fd))
		return fcvm_fail(err, -EACCES,
				 VARIABLE ": %s must be this user's, have the memory controller, "
					  "and have no process of its own",
				 path);
	*ret_path = strdup(path);
	return *ret_path ? 0 : fcvm_fail_memory(err);
}

int fcvm_cgroup_choose_parent(char **ret_path, struct fcvm_error *err)
{
	const char *named = fcvm_getenv(VARIABLE);

	*ret_path = named ? NULL : find_parent();
	return named && strcmp(named, "none") != 0 ? take_named_parent(named, ret_path, err) : 0;
}

/* The parent may lack a controller. */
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
	return fcvm_getenv(VARIABLE) ? fcvm_fail_code(err, r, "make a cgroup in %s", parent) : 0;
}

static void await_empty(int dirfd)
{
	FCVM_AUTO_CLOSE int fd =
		openat(dirfd, FCVM_CGROUP_LINK "/cgroup.events", O_RDONLY | O_CLOEXEC);
	int64_t deadline_ms = fcvm_now_ms() + EXIT_WAIT_MS;
	struct line events = { "" };

	while (pread(fd, events.text, sizeof(events.text) - 1, 0) > 0 &&
	       strstr(events.text, "populated 1") && fcvm_wait_fd(fd, POLLPRI, deadline_ms) == 0)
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
