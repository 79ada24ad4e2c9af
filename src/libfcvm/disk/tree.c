#include "disk/tree.h"

#include <fcntl.h>
#include <stdio.h>

#include "core/error.h"
#include "core/io.h"
#include "text/format.h"

/* Each level takes a descriptor, and a guest can make any number of levels in a volume. */
#define MAX_DEPTH 32

struct removal {
	int top;
	bool has_raised; /* a directory from too deep down is now in the top one */
};

static int raise_to_top(struct removal *removal, int dirfd, const char *path)
{
	char name[17];

	if (fcvm_random_hex(name, sizeof(name) - 1) < 0 ||
	    renameat(dirfd, path, removal->top, name) < 0)
		return fcvm_errno();
	removal->has_raised = true;
	return 0;
}

static int remove_entry(struct removal *removal, int dirfd, const char *path, unsigned depth);

static int remove_entries(struct removal *removal, int fd, unsigned depth)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	int r = fcvm_list_dir(fd, ".", &names);

	for (size_t i = 0; i < names.count && r == 0; i++)
		r = remove_entry(removal, fd, names.items[i], depth + 1);
	return r;
}

static int remove_directory(struct removal *removal, int dirfd, const char *path, unsigned depth)
{
	FCVM_AUTO_CLOSE int fd =
		openat(dirfd, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		return fcvm_errno();
	if (depth == 0)
		removal->top = fd;
	int r = remove_entries(removal, fd, depth);

	while (r == 0 && depth == 0 && removal->has_raised) {
		removal->has_raised = false;
		r = remove_entries(removal, fd, depth);
	}
	return r == 0 && unlinkat(dirfd, path, AT_REMOVEDIR) < 0 ? fcvm_errno() : r;
}

static int remove_entry(struct removal *removal, int dirfd, const char *path, unsigned depth)
{
	if (unlinkat(dirfd, path, 0) == 0 || errno == ENOENT)
		return 0;
	/* A full disk may refuse the move, and is just when removal has to work. */
	if (depth > MAX_DEPTH && raise_to_top(removal, dirfd, path) == 0)
		return 0;
	int r = remove_directory(removal, dirfd, path, depth);

	return r == -ENOENT ? 0 : r;
}

int fcvm_remove_tree(int dirfd, const char *path)
{
	return remove_entry(&(struct removal){ -1 }, dirfd, path, 0);
}
