#include "confine/own_root.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "confine/user_namespace.h"
#include "core/io.h"
#include "text/parse.h"

/* It lies on top of the old root, where no path leads to it, so the old files stay in reach. */
static int mount_root(bool changes_user)
{
	/* A user namespace would have no other user. */
	if ((unshare(CLONE_NEWNS) < 0 && (changes_user || fcvm_unshare_as_user(CLONE_NEWNS) < 0)) ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return -1;
	FCVM_AUTO_CLOSE int context = fsopen("tmpfs", FSOPEN_CLOEXEC);

	if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "size", "4k", 0) < 0 ||
	    fsconfig(context, FSCONFIG_SET_STRING, "nr_inodes", "512", 0) < 0 ||
	    fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	FCVM_AUTO_CLOSE int root =
		fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);

	if (root < 0 || move_mount(root, "", AT_FDCWD, "/", MOVE_MOUNT_F_EMPTY_PATH) < 0)
		return -1;
	return fcvm_take_fd(&root);
}

static bool comes_with_earlier(const struct fcvm_jail *jail, const struct fcvm_place *place)
{
	for (const struct fcvm_place *earlier = (const void *)jail->places.data; earlier < place;
	     earlier++) {
		const char *rest = fcvm_after_prefix(place->path, earlier->path);

		if (rest && (*rest == '/' || !*rest))
			return true;
	}
	return false;
}

static void make_parents(int root, const char *path)
{
	char parent[PATH_MAX];

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		snprintf(parent, sizeof(parent), "%.*s", (int)(slash - path), path);
		mkdirat(root, parent, 0755);
	}
}

static int add_place(int root, const struct fcvm_place *place, bool copies_devices)
{
	const char *inside = place->path + strspn(place->path, "/");
	struct mount_attr limits = {
		.attr_set = MOUNT_ATTR_NOSUID |
			    (place->rights & FCVM_MAY(WRITE_FILE) ? 0 : MOUNT_ATTR_RDONLY),
	};
	struct fcvm_fd_path inherited = fcvm_read_link_to_fd(AT_FDCWD, place->path);
	struct stat status;

	if (stat(place->path, &status) < 0)
		return 0;
	make_parents(root, inside);
	/* Such a file may be in no directory, and then cannot be bound. */
	if (inherited.text[0])
		return symlinkat(inherited.text, root, inside);
	if (copies_devices && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) &&
	    mknodat(root, inside,
		    (status.st_mode & S_IFMT) | (limits.attr_set & MOUNT_ATTR_RDONLY ? 0444 : 0666),
		    status.st_rdev) == 0)
		return 0;
	if (S_ISDIR(status.st_mode))
		mkdirat(root, inside, 0755);
	else
		mknodat(root, inside, S_IFREG, 0);
	FCVM_AUTO_CLOSE int tree = open_tree(AT_FDCWD, place->path,
					     OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);

	if (tree < 0 ||
	    mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &limits, sizeof(limits)) < 0)
		return -1;
	return move_mount(tree, "", root, inside, MOVE_MOUNT_F_EMPTY_PATH);
}

static int furnish(int root, const struct fcvm_jail *jail, bool copies_devices)
{
	mode_t mask = umask(0);
	int r = 0;

	FCVM_FOR_EACH_PLACE(place, jail)
		if (r == 0 && !comes_with_earlier(jail, place))
			r = add_place(root, place, copies_devices);
	umask(mask);
	return r;
}

int fcvm_own_root_enter(const struct fcvm_jail *jail, bool changes_user, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int root = mount_root(changes_user);

	if (root < 0 || furnish(root, jail, changes_user) < 0)
		return 0;
	/* A host that runs from its initramfs cannot pivot. Its mounts then stay, out of sight. */
	if (fchdir(root) < 0 ||
	    (syscall(SYS_pivot_root, ".", ".") == 0 ? umount2(".", MNT_DETACH) : chroot(".")) < 0)
		return fcvm_fail_errno(err, "enter its own root");
	return 1;
}
