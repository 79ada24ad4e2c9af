#include "file.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <linux/openat2.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/io.h"
#include "export.h"

/* A change this soon after another may get the same time. */
#define TIME_GRAIN_NS (20 * FCVM_NS_PER_MS)
#define COARSE_TIME_GRAIN_NS (2 * FCVM_NS_PER_S)

static struct timespec time_of(struct statx_timestamp time)
{
	return (struct timespec){ time.tv_sec, time.tv_nsec };
}

int file_examine(struct file *file)
{
	struct statx found;

	if (statx(file->fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &found) < 0)
		return fcvm_errno();
	file->real = (struct stat){
		.st_dev = makedev(found.stx_dev_major, found.stx_dev_minor),
		.st_ino = found.stx_ino,
		.st_mode = found.stx_mode,
		.st_nlink = found.stx_nlink,
		.st_uid = found.stx_uid,
		.st_gid = found.stx_gid,
		.st_rdev = makedev(found.stx_rdev_major, found.stx_rdev_minor),
		.st_size = (off_t)found.stx_size,
		.st_blksize = (blksize_t)found.stx_blksize,
		.st_blocks = (blkcnt_t)found.stx_blocks,
		.st_atim = time_of(found.stx_atime),
		.st_mtim = time_of(found.stx_mtime),
		.st_ctim = time_of(found.stx_ctime),
	};
	file->key =
		(struct inode_key){ file->real.st_dev, found.stx_ino, 0, found.stx_mode & S_IFMT };
	if (found.stx_mask & STATX_BTIME)
		file->key.birth_ns =
			found.stx_btime.tv_sec * FCVM_NS_PER_S + found.stx_btime.tv_nsec;
	return 0;
}

int file_adopt(struct file *file, int fd)
{
	if (fd < 0)
		return fcvm_errno();
	fcvm_close(&file->fd);
	file->fd = fd;
	return file_examine(file);
}

int file_open_entry(int dirfd, const char *name, struct file *file)
{
	return file_adopt(file, openat(dirfd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
}

int file_make(int dirfd, const char *name, mode_t mode, dev_t device, const char *target,
	      struct file *file)
{
	int made = target	   ? symlinkat(target, dirfd, name)
		   : S_ISDIR(mode) ? mkdirat(dirfd, name, mode & ALLPERMS)
				   : mknodat(dirfd, name, mode, device);

	return made < 0 ? fcvm_errno() : file_open_entry(dirfd, name, file);
}

int file_open_beneath(int dirfd, char *path, struct file *file)
{
	const struct open_how how = {
		.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
		.resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS,
	};

	for (;;) {
		char *cut =
			strnlen(path, PATH_MAX) < PATH_MAX ? NULL : memrchr(path, '/', PATH_MAX);

		if (cut)
			*cut = '\0';
		int r = file_adopt(file, (int)syscall(SYS_openat2, dirfd, path, &how, sizeof(how)));
		if (r < 0 || !cut)
			return r;
		dirfd = file->fd;
		path = cut + 1;
	}
}

int file_reopen(const struct file *file, int flags)
{
	if (!S_ISREG(file->real.st_mode) && !S_ISDIR(file->real.st_mode))
		return -EBADF;
	int fd = open(fcvm_fd_path(file->fd).text, flags | O_CLOEXEC);

	return fd < 0 ? fcvm_errno() : fd;
}

int64_t file_change_time_ns(const struct file *file)
{
	return file->real.st_ctim.tv_sec * FCVM_NS_PER_S + file->real.st_ctim.tv_nsec;
}

bool file_is_settled(const struct file *file)
{
	int64_t grain_ns = file->real.st_ctim.tv_nsec ? TIME_GRAIN_NS : COARSE_TIME_GRAIN_NS;

	return llabs(fcvm_clock_ns(CLOCK_REALTIME) - file_change_time_ns(file)) > grain_ns;
}

void file_close(struct file *file)
{
	fcvm_close(&file->fd);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

int inode_key_compare(const struct inode_key *a, const struct inode_key *b)
{
	int by_birth = export.is_overlay ? 0 : ORDER(a->birth_ns, b->birth_ns);

	return ORDER(a->number, b->number) ?: ORDER(a->device, b->device) ?: by_birth ?: ORDER(a->type, b->type);
}
