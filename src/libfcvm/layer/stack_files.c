#include "layer/stack_files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/clock.h"
#include "core/io.h"
#include "text/parse.h"

#define MAX_DIGITS 9

struct fcvm_stack_path fcvm_stack_path(const struct fcvm_stack_files *files, unsigned number)
{
	struct fcvm_stack_path path;

	snprintf(path.text, sizeof(path.text), number ? "%s.%u" : "%s", files->name, number);
	return path;
}

unsigned fcvm_stack_number_in(const char *path, const char *name)
{
	const char *rest = fcvm_after_prefix(path, name);
	size_t digits = rest && rest[0] == '.' && rest[1] != '0' ? strspn(++rest, "0123456789") : 0;

	return digits > 0 && digits <= MAX_DIGITS && !rest[digits]
		       ? (unsigned)strtoul(rest, NULL, 10)
		       : 0;
}

static int compare_numbers(const void *one, const void *other)
{
	return (int)*(const unsigned *)one - (int)*(const unsigned *)other;
}

int fcvm_stack_find(int dirfd, const char *name, struct fcvm_stack_files *ret_files,
		    struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list paths = { 0 };
	struct fcvm_stack_files files = { dirfd, .count = 1 };

	int r = fcvm_list_dir(dirfd, ".", &paths);
	if (r == 0 && (strlen(name) >= sizeof(files.name) || !fcvm_list_has(&paths, name)))
		r = -ENOENT;
	if (r < 0)
		return fcvm_fail_code(err, r, "find the disk %.64s", name);
	snprintf(files.name, sizeof(files.name), "%s", name);
	for (size_t i = 0; i < paths.count; i++) {
		unsigned number = fcvm_stack_number_in(paths.items[i], name);

		if (number > 0 && files.count == FCVM_MAX_LAYERS)
			return fcvm_fail(err, -EBADMSG, "the disk %s has over %d layers", name,
					 FCVM_MAX_LAYERS);
		if (number > 0)
			files.numbers[files.count++] = number;
	}
	qsort(files.numbers, files.count, sizeof(*files.numbers), compare_numbers);
	*ret_files = files;
	return 0;
}

/* The lowest comes last, since without it there is no disk, and so none that is incomplete. */
int fcvm_stack_link(const struct fcvm_stack_files *files, int to_dirfd, const char *name)
{
	struct fcvm_stack_files to = { to_dirfd };

	snprintf(to.name, sizeof(to.name), "%s", name);
	for (size_t height = files->count; height-- > 0;)
		if (linkat(files->dirfd, fcvm_stack_path(files, files->numbers[height]).text,
			   to_dirfd, fcvm_stack_path(&to, (unsigned)height).text, 0) < 0)
			return fcvm_errno();
	return 0;
}

int fcvm_stack_lock(int dirfd)
{
	FCVM_AUTO_CLOSE int fd =
		openat(dirfd, FCVM_STACK_LOCK, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);

	return fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) < 0 ? fcvm_errno()
								    : fcvm_take_fd(&fd);
}

struct fcvm_stack_usage fcvm_stack_usage(int dirfd, const char *name)
{
	struct fcvm_stack_files files = { 0 };
	struct fcvm_stack_usage usage = { 0 };
	struct fcvm_error ignored;
	struct stat status;

	fcvm_stack_find(dirfd, name, &files, &ignored);
	for (size_t i = 0; i < files.count; i++) {
		if (fstatat(dirfd, fcvm_stack_path(&files, files.numbers[i]).text, &status, 0) < 0)
			continue;
		usage.top_bytes = status.st_blocks * S_BLKSIZE;
		usage.own_bytes += status.st_nlink == 1 ? usage.top_bytes : 0;
		usage.changed_ns = MAX(usage.changed_ns, status.st_mtim.tv_sec * FCVM_NS_PER_S +
								 status.st_mtim.tv_nsec);
	}
	return usage;
}

void fcvm_stack_remove(int dirfd, const char *name)
{
	FCVM_AUTO_LIST struct fcvm_list paths = { 0 };

	unlinkat(dirfd, name, 0);
	fcvm_list_dir(dirfd, ".", &paths);
	for (size_t i = 0; i < paths.count; i++)
		if (fcvm_stack_number_in(paths.items[i], name) > 0)
			unlinkat(dirfd, paths.items[i], 0);
}

void fcvm_stack_remove_drafts(int dirfd)
{
	FCVM_AUTO_LIST struct fcvm_list paths = { 0 };

	fcvm_list_dir(dirfd, ".", &paths);
	for (size_t i = 0; i < paths.count; i++)
		if (fnmatch("*" FCVM_STACK_DRAFT, paths.items[i], 0) == 0)
			unlinkat(dirfd, paths.items[i], 0);
}
