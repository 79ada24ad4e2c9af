#include "export.h"

#include <fcntl.h>
#include <sys/statfs.h>

#include <linux/magic.h>

#include "core/io.h"
#include "nodes.h"
#include "store/volume.h"

struct export export = { .owners_fd = -1 };

static int open_root(const char *path, struct fcvm_error *err)
{
	struct statfs system;
	AUTO_FILE(root);

	int r = file_adopt(&root, open(path, O_PATH | O_CLOEXEC));
	if (r < 0)
		return fcvm_fail_code(err, r, "open %s", path);
	if (!S_ISDIR(root.real.st_mode) && !S_ISREG(root.real.st_mode))
		return fcvm_fail(err, -EINVAL, "%s is neither a directory nor a regular file",
				 path);
	export.device = root.real.st_dev;
	export.is_overlay =
		fstatfs(root.fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC;
	return nodes_init(&root) < 0 ? fcvm_fail_memory(err) : 0;
}

/* Without a store it still serves, and only cannot give links and the like another owner. */
static int open_owners(const char *path, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;

	if (path) {
		export.owners_fd = fcvm_open_dir(AT_FDCWD, path);
		return export.owners_fd < 0 ? fcvm_fail_errno(err, "open %s", path) : 0;
	}
	if (fcvm_store_open(&store, err) == 0)
		export.owners_fd = fcvm_volume_open_owners(store.fd);
	return 0;
}

int export_open(const char *path, const char *owners_path, struct fcvm_error *err)
{
	export.own_uid = geteuid();
	export.own_gid = getegid();
	/*
	 * A copy may come from a stranger's snapshot, and a confined runner has to remove it. So
	 * its files are the user's plain ones, and all else about them is in records.
	 */
	export.is_root = export.own_uid == 0 && !export.is_copy;
	export.allows_setuid &= !export.is_copy;
	export.allows_devices &= !export.is_copy;
	umask(0);
	return open_root(path, err) ?: open_owners(owners_path, err);
}
