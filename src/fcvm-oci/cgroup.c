#include "cgroup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "core/clock.h"
#include "core/io.h"
#include "ops/subprocess.h"
#include "settings.h"
#include "spec/resources.h"
#include "text/parse.h"

#define MOUNTS "/sys/fs/cgroup"
#define MAX_FILE_SIZE (16 * FCVM_MIB)
#define SYSTEMD_LIMIT_MS 30000
#define EXIT_LIMIT_MS 60000

static bool is_unified(void)
{
	return access(MOUNTS "/cgroup.controllers", F_OK) == 0;
}

struct hierarchy {
	char mount[PATH_MAX];
	const char *path; /* of the process's cgroup in it */
};

/* Takes the next that is mounted off the text of /proc/PID/cgroup, whose lines are ID:NAMES:PATH.
 */
static bool next_hierarchy(char **rest, struct hierarchy *ret)
{
	for (char *line; (line = strsep(rest, "\n"));) {
		strsep(&line, ":");
		const char *names = strsep(&line, ":");

		if (!line || (*names && is_unified()))
			continue;
		snprintf(ret->mount, sizeof(ret->mount), MOUNTS "/%s",
			 *names		? fcvm_after_prefix(names, "name=") ?: names
			 : is_unified() ? "."
					: "unified");
		ret->path = line;
		if (access(ret->mount, F_OK) == 0)
			return true;
	}
	return false;
}

static bool has_contents(int dirfd, const char *name)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };

	return fcvm_read_file(dirfd, name, MAX_FILE_SIZE, &contents) == 0 && contents.length > 1;
}

/* In version 1 a new set has no CPUs and no memory, and so takes no process. */
static void inherit_set(int parent_fd, int fd, const char *name)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer set = { 0 };

	if (!has_contents(fd, name) && fcvm_read_file(parent_fd, name, MAX_FILE_SIZE, &set) == 0)
		fcvm_write_setting(fd, name, fcvm_buffer_text(&set) ?: "");
}

/* A controller that cannot be passed on is missed only if something is to be set in it. */
static int make_child(int parent_fd, const char *name)
{
	static const char *const controllers[] = { "+cpu", "+cpuset", "+memory", "+pids" };

	for (size_t i = 0; i < FCVM_COUNT(controllers) && is_unified(); i++)
		fcvm_write_setting(parent_fd, "cgroup.subtree_control", controllers[i]);
	if (strcmp(name, "..") == 0)
		return -EINVAL;
	if (mkdirat(parent_fd, name, 0755) < 0 && errno != EEXIST)
		return fcvm_errno();
	int fd = fcvm_open_dir(parent_fd, name);

	if (fd >= 0 && !is_unified()) {
		inherit_set(parent_fd, fd, "cpuset.cpus");
		inherit_set(parent_fd, fd, "cpuset.mems");
	}
	return fd;
}

/* One that has processes is somebody else's, and they would be killed with the container. */
static int make_directory(const char *mount, const char *path)
{
	FCVM_AUTO_CLOSE int fd = fcvm_open_dir(AT_FDCWD, mount);
	FCVM_AUTO_FREE char *copy = strdup(path);

	for (char *rest = copy, *name; fd >= 0 && (name = strsep(&rest, "/"));) {
		FCVM_AUTO_CLOSE int parent_fd = *name ? fd : -1;

		fd = *name ? make_child(parent_fd, name) : fd;
	}
	if (fd < 0 || !copy)
		return copy ? fd : -ENOMEM;
	return has_contents(fd, "cgroup.procs") ? -EBUSY : 0;
}

/* A relative path goes beside the runtime's cgroup in version 2, where that can have no children.
 */
static void spell_path(const char *own, const char *path, const char *name, char ret[PATH_MAX])
{
	int own_length = is_unified() ? (int)(basename(own) - own) : (int)strlen(own);
	int length = name ? (int)(basename(path) - path) : (int)strlen(path);

	snprintf(ret, PATH_MAX, "%.*s/%.*s%s", *path == '/' ? 0 : own_length, own, length, path,
		 name ?: "");
}

static int make_by_hand(const char *path, const char *name, struct fcvm_list *directories,
			struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer own = { 0 };
	struct hierarchy hierarchy;
	char whole[PATH_MAX];

	fcvm_read_file(AT_FDCWD, "/proc/self/cgroup", MAX_FILE_SIZE, &own);
	for (char *rest = fcvm_buffer_text(&own); next_hierarchy(&rest, &hierarchy);) {
		spell_path(hierarchy.path, path, name, whole);
		int r = make_directory(hierarchy.mount, whole);

		/* As in runc, a user who is given no cgroups does without. */
		if ((r == -EACCES || r == -EROFS) && settings_are_rootless())
			continue;
		if (r < 0)
			return fcvm_fail_code(err, r, "make the cgroup %s%s", hierarchy.mount,
					      whole);
		fcvm_list_printf(directories, "%s%s", hierarchy.mount, whole);
	}
	return 0;
}

/* Its one process says where it is, and stays until its input ends. */
static int start_scope(const char *slice, const char *unit, struct fcvm_buffer *ret_cgroups,
		       struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_subprocess_close) struct fcvm_subprocess holder = FCVM_SUBPROCESS_INIT;
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	FCVM_AUTO_CLOSE int ours = -1, theirs = fcvm_open_socket_pair(SOCK_STREAM, &ours);
	const char *const words[] = {
		"systemd-run", settings_are_rootless() ? "--user" : "--system",
		"--scope",     "--quiet",
		"--collect",   "--property=Delegate=yes",
		"--unit",      unit,
		"--slice",     slice,
		"cat",	       "/proc/self/cgroup",
		"-",
	};

	for (size_t i = 0; i < FCVM_COUNT(words); i++)
		fcvm_list_add(&argv, words[i]);
	int r = theirs < 0 ? fcvm_fail_code(err, theirs, "make a socket pair")
			   : fcvm_subprocess_start(&holder, &argv, environ,
						   (int[]){ theirs, theirs, -1 }, 3, err);
	if (r < 0)
		return r;
	fcvm_close(&theirs);
	if (fcvm_wait_fd(ours, POLLIN, fcvm_now_ms() + SYSTEMD_LIMIT_MS) < 0 ||
	    fcvm_buffer_read(ret_cgroups, ours, 64 * FCVM_KIB) <= 0) {
		FCVM_AUTO_BUFFER struct fcvm_buffer words_said = { 0 };
		const char *why = fcvm_read_memory_file(holder.messages, &words_said);

		return fcvm_fail(err, -EIO, "systemd did not make %s: %.*s", unit,
				 (int)strcspn(why, "\n"), why);
	}
	fcvm_close(&holder.pidfd);
	return fcvm_take_fd(&ours);
}

static int make_by_systemd(const char *path, const char *name, struct fcvm_list *directories,
			   struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer cgroups = { 0 };
	FCVM_AUTO_FREE char *copy = strdup(path);
	char *rest = copy, unit[NAME_MAX + 1];
	const char *slice = strsep(&rest, ":"), *prefix = strsep(&rest, ":");
	struct hierarchy hierarchy;

	if (!rest)
		return fcvm_fail(err, -EINVAL,
				 "for systemd, \"cgroupsPath\" is SLICE:PREFIX:NAME and not %.300s",
				 path);
	if (name)
		snprintf(unit, sizeof(unit), "%s.scope", name);
	else
		snprintf(unit, sizeof(unit), "%s-%s.scope", prefix, rest);
	int holder = start_scope(*slice			   ? slice
				 : settings_are_rootless() ? "user.slice"
							   : "system.slice",
				 unit, &cgroups, err);

	for (rest = fcvm_buffer_text(&cgroups); holder >= 0 && next_hierarchy(&rest, &hierarchy);)
		if (strcmp(basename(hierarchy.path), unit) == 0)
			fcvm_list_printf(directories, "%s%s", hierarchy.mount, hierarchy.path);
	return holder;
}

/* containerd does not tell another shim than its own which driver the kubelet has. */
static bool is_for_systemd(const char *path)
{
	return !strchr(path, '/') && strstr(path, ".slice:") &&
	       access("/run/systemd/system", F_OK) == 0;
}

int cgroup_make(const char *path, const char *name, bool by_systemd, struct fcvm_list *directories,
		struct fcvm_error *err)
{
	if (*path && (by_systemd || is_for_systemd(path)))
		return make_by_systemd(path, name, directories, err);
	int r = *path ? make_by_hand(path, name, directories, err) : 0;

	return r ?: fcvm_open_dir(AT_FDCWD, "/");
}

int cgroup_admit(const struct fcvm_list *directories, const char *pid, struct fcvm_error *err)
{
	for (size_t i = 0; i < directories->count; i++) {
		FCVM_AUTO_CLOSE int fd = fcvm_open_dir(AT_FDCWD, directories->items[i]);
		int r = fd < 0 ? fd : fcvm_write_setting(fd, "cgroup.procs", pid);

		if (r < 0)
			return fcvm_fail_code(err, r, "enter the cgroup %s", directories->items[i]);
	}
	return directories->failed ? fcvm_fail_memory(err) : 0;
}

/* Opens the file in whichever hierarchy has it. */
static int open_file(const struct fcvm_list *directories, const char *name, int flags)
{
	int fd = -1;

	for (size_t i = 0; i < directories->count && fd < 0; i++) {
		FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, directories->items[i]);

		fd = openat(dirfd, name, flags | O_CLOEXEC);
	}
	return fd;
}

static int set(const struct fcvm_list *directories, const char *name, const char *value)
{
	FCVM_AUTO_CLOSE int fd = *value ? open_file(directories, name, O_WRONLY) : -1;

	return fd < 0 ? *value ? -ENOENT : 0 : fcvm_write_all(fd, value, strlen(value));
}

/* Engines give a weight unasked, also where there is no controller for it. */
int cgroup_place(const struct fcvm_list *directories, const struct resources *resources,
		 struct fcvm_error *err)
{
	char weight[32] = "";

	if (resources->shares > 0)
		snprintf(weight, sizeof(weight), "%" PRId64,
			 is_unified() ? fcvm_weight_of_shares(resources->shares)
				      : resources->shares);
	set(directories, is_unified() ? "cpu.weight" : "cpu.shares", weight);

	int r = set(directories, "cpuset.cpus", resources->cpus)
			?: set(directories, "cpuset.mems", resources->nodes);

	return r < 0 ? fcvm_fail_code(err, r, "give the VM its \"cpus\" and \"mems\"") : 0;
}

/* The number in that place of a file, or 0 for "max" and the like. */
static int64_t read_limit(const struct fcvm_list *directories, const char *name, bool is_second)
{
	FCVM_AUTO_CLOSE int fd = open_file(directories, name, O_RDONLY);
	char text[64] = "";
	int64_t limit = read(fd, text, sizeof(text) - 1) > 0
				? strtoll(is_second ? strchrnul(text, ' ') : text, NULL, 10)
				: 0;

	return limit > 0 && limit < INT64_MAX / 2 ? limit : 0;
}

struct resources cgroup_read_parent(const struct fcvm_list *directories)
{
	bool is_v2 = is_unified();

	return (struct resources){
		read_limit(directories, is_v2 ? "../memory.max" : "../memory.limit_in_bytes",
			   false),
		read_limit(directories, is_v2 ? "../cpu.max" : "../cpu.cfs_quota_us", false),
		read_limit(directories, is_v2 ? "../cpu.max" : "../cpu.cfs_period_us", is_v2)
			?: USUAL_CPU_PERIOD_US,
	};
}

/* Returns how many it has seen end. An id that is listed again after its pidfd is open is the same.
 */
static int kill_first(int dirfd, int64_t deadline_ms)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer before = { 0 }, after = { 0 };

	fcvm_read_file(dirfd, "cgroup.procs", MAX_FILE_SIZE, &before);
	long pid = strtol(fcvm_buffer_text(&before) ?: "", NULL, 10);

	if (pid <= 0)
		return 0;
	FCVM_AUTO_CLOSE int pidfd = pidfd_open((pid_t)pid, 0);

	fcvm_read_file(dirfd, "cgroup.procs", MAX_FILE_SIZE, &after);
	if (pidfd < 0 || strtol(fcvm_buffer_text(&after) ?: "", NULL, 10) != pid)
		return fcvm_now_ms() < deadline_ms ? 1 : -ETIMEDOUT;
	pidfd_send_signal(pidfd, SIGKILL, NULL, 0);
	return fcvm_wait_fd(pidfd, POLLIN, deadline_ms) ?: 1;
}

int cgroup_remove(const struct fcvm_list *directories, struct fcvm_error *err)
{
	int64_t deadline_ms = fcvm_now_ms() + EXIT_LIMIT_MS;

	for (size_t i = 0; i < directories->count; i++) {
		FCVM_AUTO_CLOSE int fd = fcvm_open_dir(AT_FDCWD, directories->items[i]);
		int r;

		while ((r = kill_first(fd, deadline_ms)) > 0)
			continue;
		/* systemd removes its own, where a user may not. */
		if (r == 0 && rmdir(directories->items[i]) < 0 && errno == EBUSY)
			r = -EBUSY;
		if (r < 0)
			return fcvm_fail_code(err, r, "remove the cgroup %s",
					      directories->items[i]);
	}
	return 0;
}

struct oom_switch cgroup_open_oom_switch(const struct fcvm_list *directories)
{
	return (struct oom_switch){
		open_file(directories, is_unified() ? "memory.max" : "memory.limit_in_bytes",
			  O_WRONLY),
		open_file(directories, is_unified() ? "memory.swap.max" : "memory.swappiness",
			  O_WRONLY),
	};
}

/* Version 1 refuses a limit below what it cannot reclaim. */
void cgroup_run_out_of_memory(struct oom_switch files)
{
	dprintf(files.swap, "0");
	for (size_t limit = FCVM_MIB; limit <= 256 * FCVM_MIB; limit *= 2) {
		if (dprintf(files.limit, "%zu", limit) < 0)
			continue;
		void *more = mmap(NULL, 4 * limit, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (more != MAP_FAILED)
			explicit_bzero(more, 4 * limit);
		return;
	}
}
