#include "tree.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/mount.h>

#include "core/io.h"
#include "text/parse.h"

int tree_copy(int bundle, const struct mount *mount, bool is_read_only)
{
	unsigned depth = mount->is_recursive ? AT_RECURSIVE : 0;
	FCVM_AUTO_CLOSE int tree =
		open_tree(bundle, mount->host_path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | depth);
	struct mount_attr apart = { .propagation = MS_PRIVATE },
			  read_only = { .attr_set = is_read_only ? MOUNT_ATTR_RDONLY : 0 };

	if (tree < 0 || mount_setattr(tree, "", AT_EMPTY_PATH | depth, &apart, sizeof(apart)) < 0 ||
	    mount_setattr(tree, "", AT_EMPTY_PATH | (mount->is_read_only_throughout ? depth : 0),
			  &read_only, sizeof(read_only)) < 0)
		return -1;
	return fcvm_take_fd(&tree);
}

bool tree_has_writable_parts(int bundle, const struct mount *mount)
{
	if (!(mount->order.flags & MS_RDONLY) || !mount->is_recursive ||
	    mount->is_read_only_throughout)
		return false;
	FCVM_AUTO_CLOSE int fd = fcvm_open_dir(bundle, mount->host_path);
	FCVM_AUTO_FREE char *path = realpath(fcvm_fd_path(fd).text, NULL);
	FILE *table = path ? setmntent("/proc/self/mounts", "re") : NULL;
	bool has = false;

	for (const struct mntent *each; table && !has && (each = getmntent(table));) {
		const char *rest = fcvm_after_prefix(each->mnt_dir, path[1] ? path : "");

		has = rest && rest[0] == '/' && rest[1] && hasmntopt(each, "rw");
	}
	if (table)
		endmntent(table);
	return has;
}
