#include "confine/user_namespace.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>

#include "core/error.h"
#include "core/io.h"

static int map_id(const char *path, unsigned id)
{
	char map[32];

	snprintf(map, sizeof(map), "%u %u 1", id, id);
	return fcvm_write_setting(AT_FDCWD, path, map);
}

int fcvm_unshare_as_user(int flags)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWUSER | flags) < 0)
		return fcvm_errno();
	int r = map_id("/proc/self/uid_map", uid)
			?: fcvm_write_setting(AT_FDCWD, "/proc/self/setgroups", "deny");

	return r < 0 ? r : map_id("/proc/self/gid_map", gid);
}
