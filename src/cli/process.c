#include "cli/process.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>

#include "core/error.h"
#include "core/io.h"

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
