#include "confine/cgroup_parent.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include <linux/magic.h>

#include "core/io.h"
#include "text/env.h"

#define HIERARCHY "/sys/fs/cgroup"

/* Where a delegated unit's own processes go. */
#define LEAF "main"

/* A process may fork while its siblings are moved. */
#define MAX_MOVING_ROUNDS 16

static const char *const switches[] = { "+memory", "+cpu", "+pids" };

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

static bool lists(int fd, const char *setting, const char *controller)
{
	struct line line = read_setting(fd, setting);

	for (char *rest = line.text, *word; (word = strsep(&rest, " \n"));)
		if (strcmp(word, controller) == 0)
			return true;
	return false;
}

static bool is_cgroup(const char *path)
{
	struct statfs system;

	return statfs(path, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC;
}

static bool is_writable(int fd)
{
	return faccessat(fd, ".", W_OK, AT_EACCESS) == 0 &&
	       faccessat(fd, "cgroup.procs", W_OK, AT_EACCESS) == 0;
}

static bool can_hold_groups(int fd)
{
	return lists(fd, "cgroup.subtree_control", "memory") && is_writable(fd);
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

/* A systemd, the machine's or a user's, keeps itself in init.scope at the top of its tree. */
static bool is_systemds(int fd, const char *path)
{
	return fnmatch("*.slice", path, 0) == 0 || faccessat(fd, "init.scope", F_OK, 0) == 0;
}

static bool is_unit(const char *path)
{
	return fnmatch("*.service", path, 0) == 0 || fnmatch("*.scope", path, 0) == 0;
}

/*
 * The machine's systemd marks such a unit: before release 251, only for root to read. A user's does
 * not, but it also turns on no controller inside a unit, so its occupant must have.
 */
static bool is_delegated(int fd, const char *path)
{
	char mark = '0';

	if (getxattr(path, "user.delegate", &mark, 1) < 0)
		getxattr(path, "trusted.delegate", &mark, 1);
	return mark == '1' || (geteuid() != 0 && can_hold_groups(fd));
}

static bool find_own_group(char path[PATH_MAX])
{
	FCVM_AUTO_BUFFER struct fcvm_buffer own = { 0 };

	if (!is_cgroup(HIERARCHY) ||
	    fcvm_read_file(AT_FDCWD, "/proc/self/cgroup", FCVM_MIB, &own) < 0)
		return false;
	const char *line = strstr(fcvm_buffer_text(&own) ?: "", "0::/");

	if (!line || strstr(line, "/.."))
		return false;
	snprintf(path, PATH_MAX, HIERARCHY "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
	return true;
}

/*
 * A group that has processes can have no limited children. So this is the nearest one above ours
 * that can, unless the VMM would escape a limit on the way, or that one is systemd's to manage.
 */
static char *find_parent(bool is_said_to_be_delegated)
{
	FCVM_AUTO_FREE char *nearest = NULL;
	char path[PATH_MAX];

	if (!find_own_group(path))
		return NULL;
	for (; strlen(path) >= strlen(HIERARCHY); *strrchr(path, '/') = '\0') {
		FCVM_AUTO_CLOSE int fd = fcvm_open_dir(AT_FDCWD, path);
		bool is_last = is_unit(path);

		if (fd < 0 || is_systemds(fd, path) ||
		    (is_last && !is_said_to_be_delegated && !is_delegated(fd, path)))
			return NULL;
		/* A delegated unit starts with no controller turned on. */
		if (!nearest &&
		    (is_last ? lists(fd, "cgroup.controllers", "memory") && is_writable(fd)
			     : can_hold_groups(fd)))
			nearest = strdup(path);
		if (is_last || (!nearest && has_limits(fd)))
			break;
	}
	return FCVM_TAKE(nearest);
}

/* Fails with -EBUSY if the group has processes of its own. */
static int turn_controllers_on(int fd)
{
	int r = 0;

	for (size_t i = 0; i < FCVM_COUNT(switches) && r != -EBUSY; i++)
		if (!lists(fd, "cgroup.subtree_control", switches[i] + 1))
			r = fcvm_write_setting(fd, "cgroup.subtree_control", switches[i]);
	return r;
}

static int take_named_parent(const char *path, char **ret_path, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = path[0] == '/' ? fcvm_open_dir(AT_FDCWD, path) : -1;

	if (fd < 0 || !is_cgroup(path))
		return fcvm_fail(
			err, -EINVAL,
			FCVM_CGROUP_VARIABLE
			": \"%.200s\" is not none, unit or the whole path of a cgroup of version 2",
			path);
	turn_controllers_on(fd);
	if (!can_hold_groups(fd))
		return fcvm_fail(err, -EACCES,
				 FCVM_CGROUP_VARIABLE ": %s must be this user's, have the memory "
						      "controller, and have no process of its own",
				 path);
	*ret_path = strdup(path);
	return *ret_path ? 0 : fcvm_fail_memory(err);
}

int fcvm_cgroup_choose_parent(char **ret_path, struct fcvm_error *err)
{
	const char *named = fcvm_getenv(FCVM_CGROUP_VARIABLE);

	bool is_own_unit = named && strcmp(named, "unit") == 0;

	*ret_path = named && !is_own_unit ? NULL : find_parent(is_own_unit);
	if (is_own_unit && !*ret_path)
		return fcvm_fail(err, -EACCES,
				 FCVM_CGROUP_VARIABLE
				 ": this process is in no unit of systemd that is this user's and "
				 "has the memory controller");
	if (!named || is_own_unit || strcmp(named, "none") == 0)
		return 0;
	return take_named_parent(named, ret_path, err);
}

void fcvm_cgroup_list_missing(const char *parent, struct fcvm_list *controllers)
{
	FCVM_AUTO_CLOSE int fd = fcvm_open_dir(AT_FDCWD, parent);

	for (size_t i = 0; i < FCVM_COUNT(switches); i++)
		if (!lists(fd, "cgroup.controllers", switches[i] + 1))
			fcvm_list_add(controllers, switches[i] + 1);
}

static void move_processes_to_leaf(int fd)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer pids = { 0 };

	mkdirat(fd, LEAF, 0755);
	fcvm_read_file(fd, "cgroup.procs", FCVM_MIB, &pids);
	for (char *rest = fcvm_buffer_text(&pids), *pid; (pid = strsep(&rest, "\n")) && *pid;)
		fcvm_write_setting(fd, LEAF "/cgroup.procs", pid);
}

void fcvm_cgroup_prepare_parent(const char *parent)
{
	FCVM_AUTO_CLOSE int fd = fcvm_open_dir(AT_FDCWD, parent);

	for (int round = 0; round < MAX_MOVING_ROUNDS && turn_controllers_on(fd) == -EBUSY; round++)
		move_processes_to_leaf(fd);
}
