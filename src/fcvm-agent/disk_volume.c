#include "disk_volume.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "boot.h"
#include "core/io.h"
#include "seed.h"

#define DATA "data"
#define SEEDING "seeding"
#define SEEDED "seeded"

#define MAX_OPEN_DIRECTORIES 64

static bool has_mark(const struct mount *volume, const char *name)
{
	return faccessat(volume->marks, name, F_OK, 0) == 0;
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

/* No workload has run on what a seeding left when it was cut short. */
static int undo_seeding(const struct mount *volume, const char *place)
{
	char path[64];

	snprintf(path, sizeof(path), "%s/" DATA, place);
	if (nftw(path, remove_file, MAX_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) < 0 &&
	    errno != ENOENT)
		return -1;
	return unlinkat(volume->marks, SEEDING, 0);
}

/* The file system itself is always writable, since its journal may have to be replayed. */
int disk_volume_open(struct mount *volume, const char *place, bool allows_devices,
		     struct fcvm_error *err)
{
	int r = mount_new(volume->order.source, place, "ext4", allows_devices ? 0 : MS_NODEV,
			  OWN_DISK_OPTIONS, err);
	if (r < 0)
		return r;
	volume->marks = fcvm_open_dir(AT_FDCWD, place);
	if (volume->marks < 0 || (has_mark(volume, SEEDING) && undo_seeding(volume, place) < 0) ||
	    (mkdirat(volume->marks, DATA, 0755) < 0 && errno != EEXIST))
		return fcvm_fail_errno(err, "prepare it");
	volume->tree = open_tree(volume->marks, DATA, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
	return volume->tree < 0 ? fcvm_fail_errno(err, "bind it") : 0;
}

/* One entry is enough to tell, and a volume may have millions. */
static bool is_empty(const struct mount *volume)
{
	FCVM_AUTO_DIR DIR *dir = fdopendir(fcvm_open_dir(volume->marks, DATA));
	int count = 0;

	while (dir && count <= 2 && readdir(dir))
		count++;
	return count == 2;
}

int disk_volume_seed(const struct mount *volume, const char *user, int busybox,
		     struct fcvm_error *err)
{
	const char *target = volume->order.target;
	bool takes_files = !(volume->order.flags & FCVM_ORDER_NEVER_SEEDED);

	if (has_mark(volume, SEEDED) || !is_empty(volume))
		return 0;
	if (mknodat(volume->marks, SEEDING, S_IFREG, 0) < 0)
		return fcvm_fail_errno(err, "prepare it");
	int r = seed_files(volume->tree, target, takes_files ? busybox : -1, "its --size", err)
			?: seed_owner(volume->tree, target, user, err);
	if (r < 0)
		return r;
	r = is_empty(volume)
		    ? unlinkat(volume->marks, SEEDING, 0)
		    : syncfs(volume->marks) ?: renameat(volume->marks, SEEDING, volume->marks, SEEDED);
	return r < 0 ? fcvm_fail_errno(err, "finish it") : 0;
}

int disk_volume_make_read_only(const struct mount *volume)
{
	struct statvfs status;

	if (fstatvfs(volume->tree, &status) < 0)
		return -1;
	return mount(NULL, volume->order.target, NULL,
		     MS_REMOUNT | MS_BIND | MS_RDONLY | (status.f_flag & ST_NODEV ? MS_NODEV : 0U),
		     NULL);
}
