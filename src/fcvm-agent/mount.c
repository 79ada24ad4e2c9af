#include "mount.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "boot.h"
#include "core/io.h"
#include "core/mount_task.h"
#include "core/tmpfs.h"
#include "disk_volume.h"
#include "paths.h"
#include "seed.h"

#define SCRATCH_MOUNTS "/scratch/mounts"

static bool has(const struct mount *mount, enum fcvm_mount_order_flag flag)
{
	return mount->order.flags & flag;
}

/* Such a one becomes read-only only at the end. */
static bool is_filled_first(const struct mount *mount)
{
	return mount->order.kind == FCVM_ORDER_ANONYMOUS || mount->order.kind == FCVM_ORDER_TMPFS;
}

int mount_make_volume(struct mount *mount, bool allows_devices, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int context = fsopen("fuse", FSOPEN_CLOEXEC);
	char device[16];
	const char *const settings[][2] = {
		{ "source", "fcvm" },
		{ "fd", device },
		{ "rootmode", has(mount, FCVM_ORDER_FILE) ? "100000" : "40000" },
		{ "user_id", "0" },
		{ "group_id", "0" },
		{ "allow_other" },
		{ "default_permissions" },
	};
	unsigned attributes = (has(mount, FCVM_ORDER_READ_ONLY) ? MOUNT_ATTR_RDONLY : 0U) |
			      (allows_devices ? 0U : MOUNT_ATTR_NODEV);

	if (context < 0 && errno == ENODEV)
		return fcvm_fail(err, -ENODEV,
				 "volumes need FUSE in the guest; run `fcvm setup`, with a kernel "
				 "that has it");
	mount->device = open("/dev/fuse", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	snprintf(device, sizeof(device), "%d", mount->device);
	int r = mount->device;

	for (size_t i = 0; i < FCVM_COUNT(settings) && r >= 0; i++)
		r = fsconfig(context, settings[i][1] ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG,
			     settings[i][0], settings[i][1], 0);
	if (r < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0 ||
	    (mount->tree = fsmount(context, FSMOUNT_CLOEXEC, attributes)) < 0)
		return fcvm_fail_errno(err, "make the volume for %s", mount->order.target);
	return 0;
}

int mount_volume_again(int device)
{
	FCVM_AUTO_CLOSE int context = fsopen("fuse", FSOPEN_CLOEXEC);
	char number[16];

	snprintf(number, sizeof(number), "%d", device);
	if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "fd", number, 0) < 0 ||
	    fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NODEV);
}

/* Tries each kind of file system that the kernel has. */
static int mount_disk(const char *device, const char *place, unsigned long flags,
		      struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer kinds = { 0 };
	int failure = -EINVAL;

	fcvm_read_file(AT_FDCWD, "/proc/filesystems", FCVM_MIB, &kinds);
	for (char *rest = fcvm_buffer_text(&kinds), *line; (line = strsep(&rest, "\n"));) {
		if (line[0] != '\t')
			continue;
		if (mount(device, place, line + 1, flags | MS_SILENT, NULL) == 0)
			return 0;
		failure = errno == EINVAL ? failure : fcvm_errno();
	}
	if (failure == -EINVAL)
		return fcvm_fail(err, failure,
				 "the disk has no file system that the guest knows; use ext4, or "
				 "`fcvm setup --module NAME`");
	return fcvm_fail(err, failure, "%s", strerror(-failure));
}

/*
 * The kernel does not look for a version that the server has. With 4.2, files of nfs-ganesha 4.3
 * read as empty.
 */
static int mount_nfs(const struct fcvm_mount_order *order, const char *place, unsigned long flags,
		     struct fcvm_error *err)
{
	char options[sizeof(order->options) + 16];

	for (int minor = 1; minor >= 0; minor--) {
		snprintf(options, sizeof(options), "vers=4.%d,%s", minor, order->options);
		if (mount(order->source, place, "nfs4", flags, options) == 0)
			return 0;
		if (errno != EPROTONOSUPPORT)
			break;
	}
	int r = fcvm_errno();

	return fcvm_fail(err, r, "%s: %s%s", order->source, strerror(-r),
			 r == -EPERM ? "; the export must allow insecure ports" : "");
}

/*
 * A new anonymous volume has a file beside it until it has the image's files. So it takes them
 * once, and takes them again only if that was cut short.
 */
static int mark_unseeded(struct mount *mount, size_t number, const char *directory)
{
	snprintf(mount->unseeded_mark, sizeof(mount->unseeded_mark), "%zu.unseeded", number);
	mount->marks = fcvm_make_directories(SCRATCH_MOUNTS, 0755)
			       ?: fcvm_open_dir(AT_FDCWD, SCRATCH_MOUNTS);
	if (mount->marks < 0 || access(directory, F_OK) == 0)
		return MIN(mount->marks, 0);
	return mknodat(mount->marks, mount->unseeded_mark, S_IFREG, 0) < 0 && errno != EEXIST ? -1
											      : 0;
}

struct place {
	char path[32];
};

static struct place place_of(size_t number)
{
	struct place place;

	snprintf(place.path, sizeof(place.path), FCVM_GUEST_MOUNTS "/%zu", number);
	return place;
}

void mount_sync_disk_volume(const struct mount *mount, size_t number)
{
	FCVM_AUTO_CLOSE int fd = mount->order.kind == FCVM_ORDER_DISK_VOLUME
					 ? fcvm_open_dir(AT_FDCWD, place_of(number).path)
					 : -1;

	if (fd >= 0)
		syncfs(fd);
}

/* Not a part of the container's root, which is an overlay and so cannot hold another's changes. */
static int mount_scratch(const char *directory, const char *place, unsigned long flags,
			 struct fcvm_error *err)
{
	if (fcvm_make_directories(directory, 0755) < 0 ||
	    mount(directory, place, NULL, MS_BIND, NULL) < 0 ||
	    mount(NULL, place, NULL, MS_REMOUNT | MS_BIND | flags, NULL) < 0)
		return fcvm_fail_errno(err, "make it on the scratch disk");
	return 0;
}

static int make_tmpfs(struct mount *tmpfs, const char *place, struct fcvm_error *err)
{
	struct fcvm_tmpfs options;

	int r = fcvm_tmpfs_parse(tmpfs->order.options, &options, err);
	if (r < 0)
		return r;
	tmpfs->takes_images_mode = !options.has_mode;
	if (mount("tmpfs", place, "tmpfs", options.flags & ~(unsigned long)MS_RDONLY,
		  options.data) < 0)
		return fcvm_fail_errno(err, "make a tmpfs with \"%s\"", options.data);
	return 0;
}

/* As runc does. */
static int take_images_mode(const struct mount *mount, struct fcvm_error *err)
{
	struct stat model;

	if (stat(mount->order.target, &model) == 0 && S_ISDIR(model.st_mode) &&
	    fchmodat(mount->tree, ".", model.st_mode & ALLPERMS, 0) < 0)
		return fcvm_fail_errno(err, "give it the image's mode");
	return 0;
}

int mount_make_other(struct mount *mount, size_t number, bool allows_devices,
		     struct fcvm_error *err)
{
	const struct fcvm_mount_order *order = &mount->order;
	bool is_overlaid = order->kind == FCVM_ORDER_OVERLAID_DISK;
	unsigned long restrictions = allows_devices ? 0 : MS_NODEV;
	bool is_read_only = has(mount, FCVM_ORDER_READ_ONLY) && !is_filled_first(mount);
	unsigned long flags = restrictions | (is_overlaid || is_read_only ? MS_RDONLY : 0);
	const struct place at = place_of(number);
	const char *place = at.path;
	char changes[48];

	snprintf(changes, sizeof(changes), SCRATCH_MOUNTS "/%zu", number);
	if (fcvm_make_directories(place, 0755) < 0 ||
	    (order->kind == FCVM_ORDER_ANONYMOUS && mark_unseeded(mount, number, changes) < 0))
		return fcvm_fail_errno(err, "make %s", place);
	if (order->kind == FCVM_ORDER_DISK_VOLUME)
		return disk_volume_open(mount, place, allows_devices, err);
	int r = order->kind == FCVM_ORDER_ANONYMOUS ? mount_scratch(changes, place, flags, err)
		: order->kind == FCVM_ORDER_TMPFS   ? make_tmpfs(mount, place, err)
		: order->kind == FCVM_ORDER_NFS	    ? mount_nfs(order, place, flags, err)
						    : mount_disk(order->source, place, flags, err);
	if (r == 0 && is_overlaid)
		r = mount_overlay(place, changes, place, restrictions, err);
	if (r < 0)
		return r;
	mount->tree = path_detach(place);
	return mount->tree < 0 ? fcvm_fail_errno(err, "bind it") : 0;
}

int mount_seed(const struct mount *mount, const char *user, int busybox, struct fcvm_error *err)
{
	const char *target = mount->order.target;

	if (mount->takes_images_mode)
		return take_images_mode(mount, err);
	if (has(mount, FCVM_ORDER_FRESH))
		return seed_owner(mount->tree, target, user, err);
	if (mount->order.kind == FCVM_ORDER_DISK_VOLUME)
		return disk_volume_seed(mount, user, busybox, err);
	if (mount->order.kind != FCVM_ORDER_ANONYMOUS ||
	    faccessat(mount->marks, mount->unseeded_mark, F_OK, 0) < 0)
		return 0;
	int r = seed_files(mount->tree, target, has(mount, FCVM_ORDER_NEVER_SEEDED) ? -1 : busybox,
			   "--rootfs-size", err)
			?: seed_owner(mount->tree, target, user, err);

	if (r == 0 && unlinkat(mount->marks, mount->unseeded_mark, 0) < 0)
		return fcvm_fail_errno(err, "finish it");
	return r;
}

int mount_attach(const struct mount *mount, struct fcvm_error *err)
{
	int r = path_prepare(mount->order.target, has(mount, FCVM_ORDER_FILE), err);
	if (r < 0)
		return r;
	if (path_attach(mount->tree, mount->order.target) < 0)
		return fcvm_fail_errno(err, "attach it");
	if (mount->order.kind == FCVM_ORDER_DISK_VOLUME && has(mount, FCVM_ORDER_READ_ONLY) &&
	    disk_volume_make_read_only(mount) < 0)
		return fcvm_fail_errno(err, "make it read-only");
	return 0;
}

int mount_protect(const struct mount *mount, bool is_idle, struct fcvm_error *err)
{
	/* What is copied into a stopped VM's tmpfs would be lost without a word. */
	bool is_wanted = has(mount, FCVM_ORDER_READ_ONLY) ||
			 (is_idle && mount->order.kind == FCVM_ORDER_TMPFS);

	if (is_wanted && is_filled_first(mount) && make_mount_read_only(mount->tree, "") < 0)
		return fcvm_fail_errno(err, "make it read-only");
	return 0;
}

/* Each of these file systems writes all out when it is remounted. */
void mount_finish(const struct mount *mount)
{
	uint64_t kind = mount->order.kind;

	if (mount->tree < 0 || is_filled_first(mount) || kind == FCVM_ORDER_OVERLAID_DISK ||
	    (has(mount, FCVM_ORDER_READ_ONLY) && kind != FCVM_ORDER_DISK_VOLUME))
		return;
	if ((kind != FCVM_ORDER_DISK && kind != FCVM_ORDER_DISK_VOLUME) ||
	    fcvm_remount(mount->tree, true) < 0)
		fcvm_remount(mount->tree, false);
}
