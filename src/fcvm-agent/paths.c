#include "paths.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <linux/openat2.h>

#include "boot.h"
#include "core/fusepipe.h"
#include "core/io.h"

int path_detach(const char *path)
{
	return open_tree(AT_FDCWD, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
}

int path_attach(int tree, const char *target)
{
	return move_mount(tree, "", AT_FDCWD, target,
			  MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS);
}

static int make_place(const char *target, bool is_file)
{
	char parent[PATH_MAX];

	if (!is_file)
		return fcvm_make_directories(target, 0755);
	snprintf(parent, sizeof(parent), "%s", target);

	int r = fcvm_make_directories(dirname(parent), 0755);
	FCVM_AUTO_CLOSE int fd = r ?: open(target, O_RDONLY | O_CREAT | O_CLOEXEC, 0644);

	return fd < 0 ? r ?: fcvm_errno() : 0;
}

int path_prepare(const char *target, bool is_file, struct fcvm_error *err)
{
	struct stat status;

	if (stat(target, &status) < 0) {
		int r = make_place(target, is_file);

		if (r < 0)
			return fcvm_fail_code(err, r, "make the place for it");
	} else if (is_file == S_ISDIR(status.st_mode)) {
		return fcvm_fail(err, -ENOTDIR, "a %s cannot take the place of a %s",
				 is_file ? "file" : "directory", is_file ? "directory" : "file");
	}
	/* Only a volume's server takes this as more than a question. */
	getxattr(target, FCVM_FUSE_MOUNT_POINT_XATTR, NULL, 0);
	return 0;
}

int path_protect(const char *path)
{
	if (mount(path, path, NULL, MS_BIND | MS_REC, NULL) < 0)
		return -1;
	return make_mount_read_only(AT_FDCWD, path);
}

int path_mask(const char *path)
{
	if (mount("/dev/null", path, NULL, MS_BIND, NULL) == 0)
		return 0;
	return errno == ENOTDIR ? mount("tmpfs", path, "tmpfs", MS_RDONLY, NULL) : -1;
}

int path_open_beneath(int root, const char *path, int flags)
{
	const struct open_how how = { (unsigned)flags | O_CLOEXEC,
				      .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}
