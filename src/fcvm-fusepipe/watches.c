#include "watches.h"

#include <fcntl.h>
#include <search.h>
#include <stdatomic.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>

#include <linux/fs.h>
#include <linux/magic.h>

#include "core/clock.h"
#include "core/io.h"
#include "core/lock.h"
#include "quota.h"

#define OF_DIRECTORY (OF_CONTENTS | OF_ENTRIES | IN_EXCL_UNLINK | IN_MASK_CREATE)
#define OF_FILE (OF_CONTENTS | IN_OPEN | IN_CLOSE_NOWRITE | IN_MASK_CREATE)

#define WATCHES_PER_SHARE 64
#define RETRY_MS 5000

#define BCACHEFS_MAGIC 0xca451a4e
#define ZFS_MAGIC 0x2fc12fc1

struct watch {
	int number;
	uint64_t node;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct quota instances, shares;
static atomic_int instance = -1;
static void *by_number;
static size_t count;
static int64_t retry_ms[2]; /* for files, and for directories */

void watches_prepare(void)
{
	quota_open(&instances, "max_user_instances", "max_inotify_instances", 1);
	quota_open(&shares, "max_user_watches", "max_inotify_watches", WATCHES_PER_SHARE);
}

void watches_open(void)
{
	if (!quota_take(&instances, instances.limit / 2))
		return;
	instance = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

int watches_fd(void)
{
	return instance;
}

/* The others can be changed from another machine, or from behind their server. */
static bool reports_all_changes(int fd)
{
	static const uint32_t local[] = {
		EXT4_SUPER_MAGIC,     XFS_SUPER_MAGIC,
		BTRFS_SUPER_MAGIC,    F2FS_SUPER_MAGIC,
		TMPFS_MAGIC,	      OVERLAYFS_SUPER_MAGIC,
		EROFS_SUPER_MAGIC_V1, SQUASHFS_MAGIC,
		BCACHEFS_MAGIC,	      ZFS_MAGIC,
	};
	struct statfs system;

	if (fstatfs(fd, &system) < 0)
		return false;
	for (size_t i = 0; i < FCVM_COUNT(local); i++)
		if ((uint32_t)system.f_type == local[i])
			return true;
	return false;
}

/* An event has one spelling of a name, and the client may have cached others. */
static bool ignores_case(const struct file *directory)
{
	FCVM_AUTO_CLOSE int fd = file_reopen(directory, O_RDONLY | O_DIRECTORY);
	int flags = 0;

	return ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 && (flags & FS_CASEFOLD_FL);
}

/* Files stop short, so that directories, which events come from, are the last to go without. */
static bool has_room(bool is_directory)
{
	if (count < shares.taken * WATCHES_PER_SHARE)
		return true;
	if (fcvm_now_ms() < retry_ms[is_directory])
		return false;
	if (quota_take(&shares, is_directory ? shares.limit / 2 : shares.limit * 3 / 8))
		return true;
	retry_ms[is_directory] = fcvm_now_ms() + RETRY_MS;
	return false;
}

static int compare(const void *a, const void *b)
{
	return ((const struct watch *)a)->number - ((const struct watch *)b)->number;
}

static struct watch *find(int number)
{
	struct watch **found =
		(struct watch **)tfind(&(struct watch){ number }, &by_number, compare);

	return found ? *found : NULL;
}

int watches_add(const struct file *file, uint64_t node)
{
	bool is_directory = S_ISDIR(file->real.st_mode);
	FCVM_LOCK(&lock);

	if (instance < 0 || (!is_directory && !S_ISREG(file->real.st_mode)) ||
	    !reports_all_changes(file->fd) || !has_room(is_directory) ||
	    (is_directory && ignores_case(file)))
		return 0;
	int number = inotify_add_watch(instance, fcvm_fd_path(file->fd).text,
				       is_directory ? OF_DIRECTORY : OF_FILE);
	if (number < 0)
		return 0;
	struct watch *watch = malloc(sizeof(*watch));

	if (watch)
		*watch = (struct watch){ number, node };
	if (!watch || !tsearch(watch, &by_number, compare)) {
		inotify_rm_watch(instance, number);
		free(watch);
		return 0;
	}
	count++;
	return number;
}

void watches_remove(int number)
{
	FCVM_LOCK(&lock);
	struct watch *watch = find(number);

	if (!watch)
		return;
	inotify_rm_watch(instance, number);
	tdelete(watch, &by_number, compare);
	free(watch);
	/* One is kept in hand, so that a count at the edge of a share costs no locking. */
	if (--count + 2 * (size_t)WATCHES_PER_SHARE <= shares.taken * WATCHES_PER_SHARE)
		quota_give_back(&shares);
}

uint64_t watches_node(int number)
{
	FCVM_LOCK(&lock);
	const struct watch *watch = find(number);

	return watch ? watch->node : 0;
}
