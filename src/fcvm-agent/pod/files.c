#include "pod/files.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "boot.h"
#include "core/io.h"
#include "core/pod.h"
#include "devices.h"
#include "paths.h"
#include "pod/shares.h"
#include "seed.h"

/* What the container takes of the VM, opened before that goes out of reach. */
struct imports {
	int shares, devices, terminals, busybox;
};

/* Fails with a negative errno, also for a kind that is no copy. */
static int copy_tree(const struct imports *imports, const struct fcvm_pod_mount *order)
{
	const unsigned flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH;
	int tree;

	if (order->kind == FCVM_POD_MOUNT_SHARE)
		tree = open_tree(imports->shares, basename(share_path(order->share).text), flags);
	else if (order->kind == FCVM_POD_MOUNT_DEVICE)
		tree = open_tree(imports->devices, order->source + strlen("/dev/"), flags);
	else if (order->kind == FCVM_POD_MOUNT_TERMINALS)
		tree = open_tree(imports->terminals, "", flags);
	else
		return -EINVAL;
	return tree < 0 ? fcvm_errno() : tree;
}

static struct imports open_imports(int terminals)
{
	return (struct imports){ fcvm_open_dir(AT_FDCWD, SHARES_DIR),
				 fcvm_open_dir(AT_FDCWD, "/dev"), terminals,
				 open("/bin/busybox", O_PATH | O_CLOEXEC) };
}

/* Only a mount that is attached somewhere can be copied. */
static int switch_root(const struct imports *imports, const struct fcvm_pod_mount *root,
		       struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int tree = copy_tree(imports, root);

	if (tree < 0 || path_attach(imports->terminals, "/dev/pts") < 0 ||
	    path_attach(tree, CONTAINER_ROOT) < 0)
		return fcvm_fail_errno(err, "mount the root");
	return move_to_root(CONTAINER_ROOT, err);
}

/* Otherwise this namespace would keep the shares of the other containers alive. */
static int drop_shares(const struct imports *imports, struct fcvm_error *err)
{
	if (fchdir(imports->shares) < 0 || umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
		return fcvm_fail_errno(err, "let go of the pod's other mounts");
	return 0;
}

static int set_flags(const char *target, uint64_t flags, struct fcvm_error *err)
{
	if (flags && mount(NULL, target, NULL, MS_REMOUNT | MS_BIND | flags, NULL) < 0)
		return fcvm_fail_errno(err, "set its options");
	return 0;
}

static int attach_tree(const struct fcvm_pod_mount *order, int tree, struct fcvm_error *err)
{
	struct statx status = { 0 };

	statx(tree, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status);
	int r = path_prepare(order->target, !S_ISDIR(status.stx_mode), err);

	if (r == 0 && path_attach(tree, order->target) < 0)
		return fcvm_fail_errno(err, "attach it");
	return r ?: set_flags(order->target, order->flags, err);
}

/* As in runc, a tmpfs has the mode of what it hides, unless it is given one. */
static int mount_file_system(const struct fcvm_pod_mount *order, uint64_t flags,
			     struct fcvm_error *err)
{
	const char *type = order->type;
	struct stat hidden;
	bool takes_mode = strcmp(type, "tmpfs") == 0 && !strstr(order->data, "mode=") &&
			  stat(order->target, &hidden) == 0;
	char data[sizeof(order->data) + 16];

	snprintf(data, sizeof(data), "%s", order->data);
	if (takes_mode)
		snprintf(data, sizeof(data), "mode=%o,%s", hidden.st_mode & ALLPERMS, order->data);
	int r = path_prepare(order->target, false, err);

	if (r == 0 &&
	    mount(*order->source ? order->source : type, order->target, type, flags, data) < 0)
		return fcvm_fail_errno(err, "make a %s with \"%.200s\"", type, order->data);
	return r;
}

static int mount_filled(const struct fcvm_pod_mount *order, int busybox, struct fcvm_error *err)
{
	struct stat wanted;
	int r = mount_file_system(order, 0, err);
	if (r < 0)
		return r;
	FCVM_AUTO_CLOSE int tree = path_detach(order->target);

	if (tree < 0 || fstat(tree, &wanted) < 0 || umount2(order->target, MNT_DETACH) < 0)
		return fcvm_fail_errno(err, "make a tmpfs");
	r = seed_files(tree, order->target, busybox, "its size", err);
	if (r == 0 && (fchownat(tree, ".", wanted.st_uid, wanted.st_gid, 0) < 0 ||
		       fchmodat(tree, ".", wanted.st_mode & ALLPERMS, 0) < 0 || chdir("/") < 0))
		return fcvm_fail_errno(err, "give it its mode");
	return r ?: attach_tree(order, tree, err);
}

/* /dev has yet to get its nodes, so it becomes read-only at the end. */
static bool is_dev(const struct fcvm_pod_mount *order)
{
	return strcmp(order->target, "/dev") == 0;
}

static int keep(const struct fcvm_pod_mount *order, struct fcvm_error *err)
{
	if (*order->data &&
	    mount(NULL, order->target, NULL, MS_REMOUNT | order->flags, order->data) < 0)
		return fcvm_fail_errno(err, "give it \"%.200s\"", order->data);
	return 0;
}

static int mount_one(const struct imports *imports, const struct fcvm_pod_mount *order, int tree,
		     struct fcvm_error *err)
{
	if (order->kind == FCVM_POD_MOUNT_KEPT)
		return keep(order, err);
	if (order->kind == FCVM_POD_MOUNT_NEW)
		return mount_file_system(
			order, order->flags & ~(uint64_t)(is_dev(order) ? MS_RDONLY : 0), err);
	if (order->kind == FCVM_POD_MOUNT_FILLED)
		return mount_filled(order, imports->busybox, err);
	return tree < 0 ? fcvm_fail_code(err, tree, "bind it") : attach_tree(order, tree, err);
}

static int propagate(const struct fcvm_pod_mount *order, struct fcvm_error *err)
{
	if (order->propagation && mount(NULL, order->target, NULL, order->propagation, NULL) < 0)
		return fcvm_fail_errno(err, "set its propagation");
	return 0;
}

/* Takes `copy`, which is from copy_tree(). */
static int add_mount(const struct imports *imports, const struct fcvm_pod_mount *order, int copy,
		     struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int tree = copy;
	int r = mount_one(imports, order, tree, err) ?: propagate(order, err);

	return r < 0 ? fcvm_fail_within(err, r, "mount %.300s", order->target) : 0;
}

static int populate_dev(const struct launch *launch, struct fcvm_error *err)
{
	int r = fcvm_make_directories("/dev", 0755);

	r = r < 0 ? fcvm_fail_code(err, r, "make /dev")
		  : devices_populate(launch->container->flags, false, err);
	if (r < 0 || launch->terminal_number < 0)
		return r;
	char path[32];

	snprintf(path, sizeof(path), "/dev/pts/%d", launch->terminal_number);
	FCVM_AUTO_CLOSE int terminal = path_detach(path);

	if (terminal < 0)
		return fcvm_fail_errno(err, "find its terminal, which needs /dev/pts");
	return attach_tree(&(struct fcvm_pod_mount){ .target = "/dev/console" }, terminal, err);
}

static int cover_each(struct fcvm_bytes fields, uint16_t tag, int (*cover)(const char *path),
		      struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list paths = { 0 };

	fcvm_get_texts(fields, tag, &paths);
	for (size_t i = 0; i < paths.count; i++)
		if (cover(paths.items[i]) < 0 && errno != ENOENT)
			return fcvm_fail_errno(err, "protect %.300s", paths.items[i]);
	return paths.failed ? fcvm_fail_memory(err) : 0;
}

static int protect(struct fcvm_bytes fields, const struct fcvm_pod_mount *root,
		   bool has_read_only_dev, struct fcvm_error *err)
{
	if ((has_read_only_dev && make_mount_read_only(AT_FDCWD, "/dev") < 0) ||
	    ((root->flags & MS_RDONLY) && make_mount_read_only(AT_FDCWD, "/") < 0))
		return fcvm_fail_errno(err, "make the root read-only");
	return cover_each(fields, FCVM_FIELD_READ_ONLY_PATH, path_protect, err)
		       ?: cover_each(fields, FCVM_FIELD_MASKED_PATH, path_mask, err);
}

int files_enter(const struct launch *launch, struct fcvm_error *err)
{
	struct fcvm_bytes rest = launch->pod->fields;
	const struct imports imports = open_imports(launch->pod->terminals);
	struct fcvm_pod_mount root, order;
	bool has_read_only_dev = false;

	if (!fcvm_pod_next_mount(&rest, &root))
		return fcvm_fail(err, -EPROTO, "it has no root");
	/* Everything is mounted after the switch, so the image's links lead only into the image. */
	int r = switch_root(&imports, &root, err) ?: propagate(&root, err);

	/* Each is copied only when its turn has come, since the kernel lists mounts by their age.
	 */
	while (r == 0 && fcvm_pod_next_mount(&rest, &order)) {
		r = add_mount(&imports, &order, copy_tree(&imports, &order), err);
		has_read_only_dev |= is_dev(&order) && (order.flags & MS_RDONLY);
	}
	if (r == 0)
		r = drop_shares(&imports, err) ?: populate_dev(launch, err);
	if (r == 0 && fcvm_make_directories(launch->process->directory, 0755) < 0)
		return fcvm_fail_errno(err, "make the working directory %.300s",
				       launch->process->directory);
	return r ?: protect(launch->pod->fields, &root, has_read_only_dev, err);
}

/* Its root may be read-only, and has yet to get the mount points. */
static int enter_to_add(int pidfd, struct fcvm_error *err)
{
	struct mount_attr change = { .attr_clr = MOUNT_ATTR_RDONLY };

	if (setns(pidfd, CLONE_NEWNS) < 0 ||
	    mount_setattr(AT_FDCWD, "/", 0, &change, sizeof(change)) < 0)
		return fcvm_fail_errno(err, "enter the snapshot's container");
	return 0;
}

int files_add(struct fcvm_bytes fields, int pidfd, struct fcvm_error *err)
{
	const struct imports imports = open_imports(-1);
	struct fcvm_bytes rest = fields;
	struct fcvm_pod_mount root, order;
	int trees[FCVM_MAX_POD_MOUNTS];
	size_t count = 0;
	bool has_read_only_dev = false;

	if (!fcvm_pod_next_mount(&rest, &root))
		return fcvm_fail(err, -EPROTO, "it has no root");
	/* A mount can be copied only from within its own namespace. */
	for (struct fcvm_bytes ahead = rest;
	     count < FCVM_COUNT(trees) && fcvm_pod_next_mount(&ahead, &order);)
		trees[count++] = copy_tree(&imports, &order);

	int r = enter_to_add(pidfd, err) ?: propagate(&root, err);

	for (size_t i = 0; i < count && r == 0; i++) {
		fcvm_pod_next_mount(&rest, &order);
		r = add_mount(&imports, &order, trees[i], err);
		has_read_only_dev |= is_dev(&order) && (order.flags & MS_RDONLY);
	}
	return r ?: protect(fields, &root, has_read_only_dev, err);
}
