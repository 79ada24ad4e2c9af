#include "mirror.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "tree.h"

static bool is_on_host(const struct mount *mount)
{
	return mount->host_path && (mount->order.kind == FCVM_POD_MOUNT_SHARE ||
				    mount->order.kind == FCVM_POD_MOUNT_KEPT);
}

/* What was copied into the root of an adopted workload would never reach that. */
static bool is_read_only(const struct mount *mount)
{
	return (mount->order.flags & MS_RDONLY) || mount->order.kind == FCVM_POD_MOUNT_KEPT;
}

static int attach(int tree, const char *target)
{
	return move_mount(tree, "", AT_FDCWD, target,
			  MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS);
}

/* The host's mounts go, or this namespace would keep those of other containers in use. */
static int switch_root(int tree, const char *host_path)
{
	if (attach(tree, host_path) < 0 || fchdir(tree) < 0 ||
	    syscall(SYS_pivot_root, ".", ".") < 0)
		return -1;
	return umount2(".", MNT_DETACH) ?: chdir("/");
}

/* One that is within another of the guest's own has no place here, and a copy to it fails too. */
static int add_mount(const struct mount *each, int tree)
{
	const char *target = each->order.target;
	int r = tree >= 0 ? attach(tree, target) : mount("guest", target, "tmpfs", MS_RDONLY, NULL);

	return r < 0 && errno != ENOENT && errno != ENOTDIR ? -1 : 0;
}

int mirror_enter(const struct config *config, int bundle, struct fcvm_error *err)
{
	const struct mount *mounts = config->mounts;
	int trees[FCVM_MAX_POD_MOUNTS] = { -1 };
	size_t count = 0;

	int r = fchdir(bundle) ?: unshare(CLONE_NEWNS) ?: mount(NULL, "/", NULL, MS_SLAVE | MS_REC, NULL);

	for (; count < config->mount_count && r == 0; count++) {
		trees[count] = is_on_host(&mounts[count]) ? tree_copy(AT_FDCWD, &mounts[count],
								      is_read_only(&mounts[count]))
							  : -1;
		r = is_on_host(&mounts[count]) && trees[count] < 0 ? -1 : 0;
	}
	/* After the switch, the image's links lead only into the image. */
	if (r == 0)
		r = switch_root(trees[0], mounts[0].host_path);
	for (size_t i = 1; i < count && r == 0; i++)
		r = add_mount(&mounts[i], trees[i]);
	for (size_t i = 0; i < count; i++)
		fcvm_close(&trees[i]);
	return r < 0 ? fcvm_fail_errno(err, "give its stand-in its files") : 0;
}
