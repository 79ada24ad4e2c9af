#include "disk/walk.h"

#include <fcntl.h>
#include <string.h>

#include "core/buffer.h"
#include "core/list.h"

/* A guest can make any number of levels. Those below these are found again by way of "..". */
#define OPEN_LEVELS 32

struct level {
	int fd;
	dev_t device;
	ino_t inode;
	struct fcvm_list directories;
	size_t next;
};

static size_t depth_of(const struct fcvm_buffer *levels)
{
	return levels->length / sizeof(struct level);
}

static struct level *deepest(const struct fcvm_buffer *levels)
{
	return (struct level *)(void *)levels->data + depth_of(levels) - 1;
}

static void close_level(struct level *level)
{
	fcvm_close(&level->fd);
	fcvm_list_free(&level->directories);
}

static void drop_deepest(struct fcvm_buffer *levels)
{
	close_level(deepest(levels));
	levels->length -= sizeof(struct level);
}

static int open_directory(int dirfd, const char *name)
{
	return openat(dirfd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Takes errno as the reason why a directory, or the rest of one, is left out. */
static int pass_over(struct fcvm_walk *walk)
{
	if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
		return -errno;
	walk->missed += errno != ENOENT && errno != ENOTDIR && errno != ELOOP;
	return 0;
}

/* Visits all entries, and notes those that are to be entered. */
static int read_level(struct level *level, struct fcvm_walk *walk)
{
	FCVM_AUTO_CLOSE int fd = fcntl(level->fd, F_DUPFD_CLOEXEC, 0);
	FCVM_AUTO_DIR DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	struct stat status;

	if (!directory)
		return pass_over(walk);
	fcvm_take_fd(&fd);
	for (const struct dirent *entry; errno = 0, entry = readdir(directory);) {
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		if (fstatat(level->fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
			if (errno == ENOENT)
				continue;
			break;
		}
		int r = walk->visit(&status, walk->context);
		if (r < 0)
			return r;
		if (r > 0 && S_ISDIR(status.st_mode))
			fcvm_list_add(&level->directories, entry->d_name);
	}
	return level->directories.failed ? -ENOMEM : errno != 0 ? pass_over(walk) : 0;
}

/* One that holds no directory never becomes a level, so its mode need not allow a way back up. */
static int descend(struct fcvm_buffer *levels, int dirfd, const char *name, struct fcvm_walk *walk)
{
	FCVM_CLEANUP(close_level) struct level level = { open_directory(dirfd, name) };
	struct stat status;

	if (level.fd < 0 || fstat(level.fd, &status) < 0)
		return pass_over(walk);
	level.device = status.st_dev;
	level.inode = status.st_ino;
	int r = read_level(&level, walk);
	if (r < 0 || level.directories.count == 0)
		return r;
	if (depth_of(levels) > OPEN_LEVELS)
		fcvm_close(&deepest(levels)->fd);
	fcvm_buffer_append(levels, &level, sizeof(level));
	if (levels->failed)
		return -ENOMEM;
	level = (struct level){ -1 };
	return 0;
}

static bool reopen_as_parent(struct level *level, int child_fd)
{
	FCVM_AUTO_CLOSE int fd = open_directory(child_fd, "..");
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && status.st_dev == level->device &&
	    status.st_ino == level->inode)
		level->fd = fcvm_take_fd(&fd);
	return level->fd >= 0;
}

/*
 * If the directory has been moved, the closed levels above it are given up. To search for them from
 * the top would let a guest make the cost quadratic.
 */
static void ascend(struct fcvm_buffer *levels, struct fcvm_walk *walk)
{
	FCVM_AUTO_CLOSE int child_fd = fcvm_take_fd(&deepest(levels)->fd);

	drop_deepest(levels);
	if (depth_of(levels) == 0 || deepest(levels)->fd >= 0 ||
	    reopen_as_parent(deepest(levels), child_fd))
		return;
	for (; deepest(levels)->fd < 0; drop_deepest(levels))
		walk->missed += deepest(levels)->next < deepest(levels)->directories.count;
}

int fcvm_walk_tree(int dirfd, const char *path, struct fcvm_walk *walk)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer levels = { 0 };
	struct stat status;

	if (fstatat(dirfd, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return pass_over(walk);
	int r = walk->visit(&status, walk->context);
	if (r <= 0 || !S_ISDIR(status.st_mode))
		return MIN(r, 0);

	r = descend(&levels, dirfd, path, walk);
	while (depth_of(&levels) > 0) {
		struct level *level = deepest(&levels);

		if (r < 0)
			drop_deepest(&levels);
		else if (level->next < level->directories.count)
			r = descend(&levels, level->fd, level->directories.items[level->next++],
				    walk);
		else
			ascend(&levels, walk);
	}
	return r;
}
