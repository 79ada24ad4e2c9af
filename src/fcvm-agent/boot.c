#include "boot.h"
#include "modules.h"
#include "sysctls.h"
#include "timeline.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "core/io.h"

#define MAX_COMMAND_LINE (4 * FCVM_KIB)

const char *kernel_command_line(void)
{
	static struct fcvm_buffer line;

	if (line.length == 0)
		fcvm_read_file(AT_FDCWD, "/proc/cmdline", MAX_COMMAND_LINE, &line);
	return fcvm_buffer_text(&line) ?: "";
}

int mount_new(const char *source, const char *target, const char *type, unsigned long flags,
	      const char *options, struct fcvm_error *err)
{
	if (mkdir(target, 0755) < 0 && errno != EEXIST)
		return fcvm_fail_errno(err, "make %s", target);
	if (mount(source, target, type, flags, options) < 0)
		return fcvm_fail_errno(err, "mount %s on %s", source, target);
	return 0;
}

int make_mount_read_only(int dirfd, const char *path)
{
	struct mount_attr change = { .attr_set = MOUNT_ATTR_RDONLY };

	return mount_setattr(dirfd, path, AT_EMPTY_PATH, &change, sizeof(change));
}

/* An initramfs cannot be pivoted away from. A mount on top of it hides it as well. */
int move_to_root(const char *path, struct fcvm_error *err)
{
	if (chdir(path) < 0 || mount(".", "/", NULL, MS_MOVE, NULL) < 0 || chroot(".") < 0 ||
	    chdir("/") < 0)
		return fcvm_fail_errno(err, "enter %s", path);
	return 0;
}

static int mount_kernel_views(struct fcvm_error *err)
{
	static const struct {
		const char *type, *target;
		unsigned long flags;
		const char *options;
	} views[] = {
		{ "devtmpfs", "/dev", MS_NOSUID, NULL },
		{ "devpts", "/dev/pts", MS_NOSUID | MS_NOEXEC, "ptmxmode=0666,mode=0620,gid=5" },
		{ "proc", "/proc", HARDENED, NULL },
		{ "sysfs", "/sys", HARDENED, NULL },
		{ "cgroup2", "/sys/fs/cgroup", HARDENED, "nsdelegate" },
		{ "tmpfs", "/run", MS_NOSUID | MS_NODEV, "mode=0755" },
	};

	for (size_t i = 0; i < FCVM_COUNT(views); i++) {
		int r = mount_new(views[i].type, views[i].target, views[i].type, views[i].flags,
				  views[i].options, err);
		if (r < 0)
			return r;
	}
	return 0;
}

/* An overlay's root has the owner and mode of this one, which a VM that has run has already. */
static int make_upper_directory(int dirfd, const char *lower)
{
	struct stat root;

	if (mkdirat(dirfd, "upper", 0700) < 0)
		return errno == EEXIST ? 0 : -1;
	if (stat(lower, &root) < 0 || fchownat(dirfd, "upper", root.st_uid, root.st_gid, 0) < 0)
		return -1;
	return fchmodat(dirfd, "upper", root.st_mode & ALLPERMS, 0);
}

int mount_overlay(const char *lower, const char *changes, const char *target, unsigned long flags,
		  struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int dirfd =
		fcvm_make_directories(changes, 0700) ?: fcvm_open_dir(AT_FDCWD, changes);
	char options[256];

	if (dirfd < 0 || (mkdirat(dirfd, "work", 0700) < 0 && errno != EEXIST) ||
	    make_upper_directory(dirfd, lower) < 0)
		return fcvm_fail_errno(err, "prepare the scratch disk");
	/* Whatever the kernel's defaults, `fcvm commit` must find whole files in the upper one. */
	snprintf(options, sizeof(options),
		 "lowerdir=%s,upperdir=%s/upper,workdir=%s/"
		 "work,redirect_dir=on,metacopy=off,index=off",
		 lower, changes, changes);
	return mount_new("overlay", target, "overlay", flags, options, err);
}

bool disks_are_deferred(void)
{
	return getenv("fcvm_disks");
}

int sync_scratch_disk(void)
{
	/* Linux drops what it could not write, and says so only once. */
	static int failure;
	FCVM_AUTO_CLOSE int fd = fcvm_open_dir(AT_FDCWD, "/scratch");
	struct statvfs status;

	if (syncfs(fd) < 0 || fstatvfs(fd, &status) < 0)
		failure = fcvm_errno();
	else if (status.f_flag & ST_RDONLY)
		failure = -EROFS;
	return failure;
}

int mount_container_root(struct fcvm_error *err)
{
	int r = mount_new("/dev/vda", "/image", "ext4", MS_RDONLY, NULL, err);
	if (r < 0)
		return r;
	r = mount_new("/dev/vdb", "/scratch", "ext4", MS_NOATIME, OWN_DISK_OPTIONS, err);
	return r ?: mount_overlay("/image", "/scratch", CONTAINER_ROOT, 0, err);
}

int boot_guest(const char *transport, struct fcvm_error *err)
{
	int64_t start_ns = timeline_now();

	int r = mount_kernel_views(err);

	start_ns = timeline_note(FCVM_SPAN_AGENT, "mount the kernel's views", start_ns);
	if (r == 0)
		r = modules_load("common", err) ?: modules_load(transport, err);
	start_ns = timeline_note(FCVM_SPAN_AGENT, "load modules", start_ns);
	if (r == 0 && !disks_are_deferred())
		r = mount_container_root(err);
	start_ns = timeline_note(FCVM_SPAN_AGENT, "mount the disks", start_ns);
	sysctls_apply();
	timeline_note(FCVM_SPAN_AGENT, "set the kernel's limits", start_ns);
	return r;
}
