#include "confine/user_namespace.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "core/error.h"
#include "core/io.h"

static int map_id(const char *path, unsigned id)
{
	char map[32];

	snprintf(map, sizeof(map), "%u %u 1", id, id);
	return fcvm_write_setting(AT_FDCWD, path, map);
}

static int unshare_and_map(int flags)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWUSER | flags) < 0)
		return fcvm_errno();
	int r = map_id("/proc/self/uid_map", uid)
			?: fcvm_write_setting(AT_FDCWD, "/proc/self/setgroups", "deny");

	return r < 0 ? r : map_id("/proc/self/gid_map", gid);
}

/*
 * Ubuntu's AppArmor lets a user namespace be made, then refuses everything in it, and there is no
 * way back out. So a child goes first. It has no exit signal, and runs none of fork(3)'s handlers.
 */
static int try_in_child(void)
{
	pid_t child = (pid_t)syscall(SYS_clone, 0UL, NULL, NULL, NULL, NULL);
	int status = 0;

	if (child == 0)
		_exit(-unshare_and_map(0));
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) < 0)
		return fcvm_errno();
	return WIFEXITED(status) ? -WEXITSTATUS(status) : -EPERM;
}

int fcvm_unshare_as_user(int flags)
{
	return try_in_child() ?: unshare_and_map(flags);
}
