#include "cli/process.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>

#include "core/error.h"
#include "core/io.h"

void cli_close_strays(const int *kept, size_t count)
{
	for (int first = STDERR_FILENO + 1;;) {
		int next_kept = INT_MAX;

		for (size_t i = 0; i < count; i++)
			if (kept[i] >= first)
				next_kept = MIN(next_kept, kept[i]);
		if (next_kept > first)
			close_range((unsigned)first, (unsigned)next_kept - 1, 0);
		if (next_kept == INT_MAX)
			return;
		first = next_kept + 1;
	}
}

void cli_close_streams(void)
{
	FCVM_AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
}

void cli_allow_many_files(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static int map_id(const char *path, unsigned id)
{
	char map[32];

	snprintf(map, sizeof(map), "%u %u 1", id, id);
	return fcvm_write_setting(AT_FDCWD, path, map);
}

int cli_unshare_as_user(int flags)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWUSER | flags) < 0)
		return fcvm_errno();
	int r = map_id("/proc/self/uid_map", uid)
			?: fcvm_write_setting(AT_FDCWD, "/proc/self/setgroups", "deny");

	return r < 0 ? r : map_id("/proc/self/gid_map", gid);
}
