#include "sysctls.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "boot.h"
#include "core/io.h"
#include "counters.h"

/*
 * About what Linux 6.12 chooses for 16 GiB, unless distributions set more. What they count is
 * charged to the container. Sockets in TIME_WAIT are not, and their limit fails no call, so it
 * stays.
 */
static const char *const floors[][2] = {
	{ "kernel.threads-max", "131072" },
	{ "kernel.pid_max", "4194304" },
	{ "vm.max_map_count", "1048576" },
	{ "fs.file-max", "9223372036854775807" },
	{ "fs.epoll.max_user_watches", "4194304" },
	{ "fs.inotify.max_user_watches", "131072" },
	{ "fs.fanotify.max_user_marks", "131072" },
	{ "user.max_cgroup_namespaces", "65536" },
	{ "user.max_ipc_namespaces", "65536" },
	{ "user.max_mnt_namespaces", "65536" },
	{ "user.max_net_namespaces", "65536" },
	{ "user.max_pid_namespaces", "65536" },
	{ "user.max_time_namespaces", "65536" },
	{ "user.max_user_namespaces", "65536" },
	{ "user.max_uts_namespaces", "65536" },
	{ "net.ipv4.tcp_max_orphans", "65536" },
	{ "net.ipv4.tcp_max_syn_backlog", "1024" },
	{ "net.ipv4.tcp_rmem", "4096 131072 6291456" },
	{ "net.ipv4.tcp_wmem", "4096 16384 4194304" },
};

struct path {
	char text[64];
};

static struct path path_of(const char *name)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "/proc/sys/%s", name);
	for (char *dot; (dot = strchr(path.text, '.'));)
		*dot = '/';
	return path;
}

static void set(const char *name, const char *value)
{
	char argument[64];

	snprintf(argument, sizeof(argument), "sysctl.%s=", name);
	if (!strstr(kernel_command_line(), argument))
		fcvm_write_setting(AT_FDCWD, path_of(name).text, value);
}

/* Where a setting has several, the last is the limit. */
static uint64_t last_number(const char *text)
{
	const char *last = strrchr(text, '\t') ?: strrchr(text, ' ');

	return strtoull(last ?: text, NULL, 10);
}

static void raise_to(const char *name, const char *value)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer present = { 0 };

	if (fcvm_read_file(AT_FDCWD, path_of(name).text, FCVM_KIB, &present) == 0 &&
	    last_number(fcvm_buffer_text(&present) ?: "") < last_number(value))
		set(name, value);
}

/*
 * The kernel gives TCP a tenth of the memory. The limit stays below the whole, since nobody is
 * charged for what a peer sends before its connection is accepted.
 */
static void raise_socket_memory(void)
{
	uint64_t pages = available_memory_kib() * FCVM_KIB / (uint64_t)getpagesize();
	char thresholds[64];

	snprintf(thresholds, sizeof(thresholds), "%" PRIu64 " %" PRIu64 " %" PRIu64, pages * 3 / 8,
		 pages / 2, pages * 3 / 4);
	raise_to("net.ipv4.tcp_mem", thresholds);
	raise_to("net.ipv4.udp_mem", thresholds);
}

static void shrink_reserves(void)
{
	uint64_t total_kib = read_counter(AT_FDCWD, "/proc/meminfo", "MemTotal:"), root = 0;
	char reserve_kib[32];

	/* This is the kernel's own formula. From 512 MiB it would add up to 5% for huge pages. */
	while (root * root < total_kib)
		root++;
	snprintf(reserve_kib, sizeof(reserve_kib), "%" PRIu64, 4 * root);
	if (4 * root < read_counter(AT_FDCWD, path_of("vm.min_free_kbytes").text, ""))
		set("vm.min_free_kbytes", reserve_kib);
	/* No device here needs low addresses. */
	set("vm.lowmem_reserve_ratio", "0 0 0");
}

void sysctls_apply(void)
{
	/* The default refuses any one mapping that is larger than the guest, touched or not. */
	set("vm.overcommit_memory", "1");
	for (size_t i = 0; i < FCVM_COUNT(floors); i++)
		raise_to(floors[i][0], floors[i][1]);
	shrink_reserves();
	raise_socket_memory();
}

static int blame(const char *setting, int code, struct fcvm_error *err)
{
	int length = (int)MIN(strcspn(setting, "="), 200);
	const char *value = strchr(setting, '=') ?: "=";

	if (code == -ENOENT || code == -ENOTDIR || code == -EISDIR)
		return fcvm_fail(err, code,
				 "--sysctl: the guest's kernel has no setting /proc/sys/%.*s",
				 length, setting);
	return fcvm_fail_code(err, code, "--sysctl: write \"%.100s\" to /proc/sys/%.*s", value + 1,
			      length, setting);
}

int sysctls_write(const struct fcvm_list *settings, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, "/proc/sys");

	for (size_t i = 0; i < settings->count; i++) {
		int r = write_assignment(dirfd, settings->items[i]);

		if (r < 0)
			return blame(settings->items[i], r, err);
	}
	return 0;
}

/* Some belong to the writer's IPC namespace. The container shares its others with the agent. */
int sysctls_configure(const struct fcvm_list *settings, int pidfd, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int own = open("/proc/self/ns/ipc", O_RDONLY | O_CLOEXEC);

	if (own < 0 || setns(pidfd, CLONE_NEWIPC) < 0)
		return fcvm_fail_errno(err, "--sysctl: enter the container");
	int r = sysctls_write(settings, err);

	return setns(own, CLONE_NEWIPC) < 0 ? fcvm_fail_errno(err, "--sysctl: leave the container")
					    : r;
}
