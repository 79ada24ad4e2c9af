#include "rootfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <linux/magic.h>

#include "boot.h"
#include "core/io.h"
#include "devices.h"
#include "generation.h"
#include "names.h"
#include "nested.h"
#include "paths.h"

/* Where a Podman in the container keeps its images, and what is mounted there. */
#define ENGINE_STORAGE "/var/lib/containers/storage"
#define ENGINE_DISK "/scratch/engine"

#define USUAL_SHM_BYTES (64 * FCVM_MIB)

static const char *const etc_files[] = { "hostname", "hosts", "resolv.conf" };

/* Mounts of the VM, detached before its root goes out of reach. */
struct imports {
	int etc[FCVM_COUNT(etc_files)];
	int terminals, generation, engine_disk;
	bool has_kvm;
};

static int take_imports(struct imports *imports, bool privileged, struct fcvm_error *err)
{
	char path[64];

	if (privileged && (fcvm_make_directories(ENGINE_DISK, 0700) < 0 ||
			   (imports->engine_disk = path_detach(ENGINE_DISK)) < 0))
		return fcvm_fail_errno(err, "bind " ENGINE_DISK);
	for (size_t i = 0; i < FCVM_COUNT(etc_files); i++) {
		snprintf(path, sizeof(path), NAMES_DIR "/%s", etc_files[i]);
		imports->etc[i] = path_detach(path);
		if (imports->etc[i] < 0)
			return fcvm_fail_errno(err, "bind %s", path);
	}
	imports->has_kvm = nested_is_possible();
	imports->generation = path_detach(GENERATION_FILE);
	if (imports->generation < 0)
		return fcvm_fail_errno(err, "bind " GENERATION_FILE);
	imports->terminals = path_detach("/dev/pts");
	return imports->terminals < 0 ? fcvm_fail_errno(err, "bind /dev/pts") : 0;
}

static int switch_root(bool allows_devices, struct fcvm_error *err)
{
	int r = move_to_root(CONTAINER_ROOT, err);
	if (r < 0)
		return r;
	/* Device nodes that came with the image must not open. */
	if (!allows_devices && mount(NULL, "/", NULL, MS_REMOUNT | MS_BIND | MS_NODEV, NULL) < 0)
		return fcvm_fail_errno(err, "restrict the container's root");
	return 0;
}

static int mount_shared_memory(const struct fcvm_container_order *order, struct fcvm_error *err)
{
	char options[64];

	if (order->flags & FCVM_CONTAINER_NO_SHM)
		return 0;
	snprintf(options, sizeof(options), "mode=1777,size=%" PRIu64 "," TMPFS_FILES,
		 order->shm_bytes ?: USUAL_SHM_BYTES);
	return mount_new("shm", "/dev/shm", "tmpfs", HARDENED, options, err);
}

static int populate_dev(const struct imports *imports, bool privileged,
			const struct fcvm_container_order *order, struct fcvm_error *err)
{
	int r = devices_mount(privileged, order->flags, imports->has_kvm, err);
	if (r < 0)
		return r;
	if (fcvm_make_directories("/dev/pts", 0755) < 0 ||
	    path_attach(imports->terminals, "/dev/pts") < 0)
		return fcvm_fail_errno(err, "mount /dev/pts");
	if (mknod(GENERATION_IN_CONTAINER, S_IFREG, 0) < 0 ||
	    path_attach(imports->generation, GENERATION_IN_CONTAINER) < 0)
		return fcvm_fail_errno(err, "mount " GENERATION_IN_CONTAINER);

	r = mount_shared_memory(order, err);
	return r < 0 ? r : mount_new("mqueue", "/dev/mqueue", "mqueue", HARDENED, NULL, err);
}

static int mount_kernel_views(bool privileged, bool owns_cgroup, struct fcvm_error *err)
{
	unsigned long flags = privileged ? HARDENED : HARDENED | MS_RDONLY;

	int r = mount_new("proc", "/proc", "proc", HARDENED, NULL, err);
	if (r == 0)
		r = mount_new("sysfs", "/sys", "sysfs", flags, NULL, err);
	if (r == 0)
		r = mount_new("cgroup", "/sys/fs/cgroup", "cgroup2", owns_cgroup ? HARDENED : flags,
			      NULL, err);
	return r;
}

/* The parts of /proc and /sys through which root could control or read the kernel. */
static int hide_kernel_controls(struct fcvm_error *err)
{
	static const struct {
		const char *path;
		int (*protect)(const char *path);
	} controls[] = {
		{ "/proc/bus", path_protect },
		{ "/proc/fs", path_protect },
		{ "/proc/irq", path_protect },
		{ "/proc/sys", path_protect },
		{ "/proc/sysrq-trigger", path_protect },
		{ "/proc/acpi", path_mask },
		{ "/proc/kcore", path_mask },
		{ "/proc/keys", path_mask },
		{ "/proc/timer_list", path_mask },
		{ "/sys/firmware", path_mask },
	};

	for (size_t i = 0; i < FCVM_COUNT(controls); i++)
		if (controls[i].protect(controls[i].path) < 0 && errno != ENOENT)
			return fcvm_fail_errno(err, "protect %s", controls[i].path);
	return 0;
}

/* Whatever the image has at `path`, be it a dangling link, becomes a file to mount on. */
static int make_mount_file(const char *path)
{
	struct stat status;

	if (lstat(path, &status) == 0) {
		if (S_ISREG(status.st_mode))
			return 0;
		if (remove(path) < 0)
			return -1;
	}
	return mknod(path, S_IFREG | 0644, 0);
}

static int populate_etc(const struct imports *imports, struct fcvm_error *err)
{
	char path[64];

	if (fcvm_make_directories("/etc", 0755) < 0)
		return fcvm_fail_errno(err, "make /etc");
	for (size_t i = 0; i < FCVM_COUNT(etc_files); i++) {
		snprintf(path, sizeof(path), "/etc/%s", etc_files[i]);
		if (make_mount_file(path) < 0 || path_attach(imports->etc[i], path) < 0)
			return fcvm_fail_errno(err, "mount %s", path);
	}
	if (symlink("/proc/mounts", "/etc/mtab") < 0 && errno != EEXIST)
		return fcvm_fail_errno(err, "make /etc/mtab");
	return 0;
}

/* An overlay cannot hold the changes of another. An image's own storage stays, as rmdir(2) fails.
 */
static int give_engine_a_disk(const struct imports *imports, struct fcvm_error *err)
{
	if (access("/var/lib", F_OK) < 0 || (rmdir(ENGINE_STORAGE) < 0 && errno != ENOENT))
		return 0;
	if (fcvm_make_directories(ENGINE_STORAGE, 0755) < 0 ||
	    path_attach(imports->engine_disk, ENGINE_STORAGE) < 0)
		return fcvm_fail_errno(err, "mount " ENGINE_STORAGE);
	return 0;
}

int rootfs_enter(bool privileged, const struct fcvm_container_order *order, struct fcvm_error *err)
{
	struct imports imports = { 0 };

	/* Everything is mounted after the switch, so the image's links lead only into the image. */
	int r = take_imports(&imports, privileged, err);
	if (r == 0)
		r = switch_root(privileged || devices_need_filter(order), err);
	if (r == 0)
		r = mount_kernel_views(privileged, order->flags & FCVM_CONTAINER_OWNS_CGROUP, err);
	if (r == 0)
		r = populate_dev(&imports, privileged, order, err);
	if (r == 0)
		r = privileged ? give_engine_a_disk(&imports, err) : hide_kernel_controls(err);
	if (r == 0)
		r = populate_etc(&imports, err);
	return r;
}

/* The agent's own are on a tmpfs. One that the user has mounted there stays as it was asked for. */
static int protect_etc_file(const char *name)
{
	struct statfs place;
	char path[64];

	snprintf(path, sizeof(path), "/etc/%s", name);
	if (statfs(path, &place) < 0)
		return errno == ENOENT ? 0 : -1;
	return place.f_type == TMPFS_MAGIC ? make_mount_read_only(AT_FDCWD, path) : 0;
}

int rootfs_make_read_only(struct fcvm_error *err)
{
	int r = make_mount_read_only(AT_FDCWD, "/");

	for (size_t i = 0; i < FCVM_COUNT(etc_files) && r == 0; i++)
		r = protect_etc_file(etc_files[i]);
	return r < 0 ? fcvm_fail_errno(err, "make the container's root read-only") : 0;
}
