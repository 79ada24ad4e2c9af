#include "seed.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "account.h"
#include "core/io.h"

#define MAX_OPEN_DIRECTORIES 64

/* Where the part of a source's path begins that is its copy's. */
static size_t copy_path_at;

/* Busybox leaves out the times of links, and all attributes, such as a program's capabilities. */
static int copy_rest(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	static char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
	ssize_t total = llistxattr(path, names, sizeof(names));

	(void)kind, (void)place;
	for (ssize_t at = 0; at < total; at += (ssize_t)strlen(names + at) + 1) {
		ssize_t size = lgetxattr(path, names + at, value, sizeof(value));

		if (size < 0 ||
		    lsetxattr(path + copy_path_at, names + at, value, (size_t)size, 0) < 0)
			return -1;
	}
	return utimensat(AT_FDCWD, path + copy_path_at,
			 (struct timespec[]){ status->st_atim, status->st_mtim },
			 AT_SYMLINK_NOFOLLOW);
}

/* Into the working directory. `contents` ends in "/.". */
static int copy_contents(char *contents, int busybox, const char *limit, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	int status = 0;

	if (fcvm_list_dir(AT_FDCWD, contents, &names) == 0 && names.count == 0)
		return 0;
	pid_t pid = fork();

	if (pid == 0) {
		fexecve(busybox, (char *[]){ "cp", "-a", contents, ".", NULL }, (char *[]){ NULL });
		_exit(EXIT_FAILURE);
	}
	copy_path_at = strlen(contents) - 1;
	if (pid < 0 || waitpid(pid, &status, 0) < 0 || status != 0 ||
	    nftw(contents, copy_rest, MAX_OPEN_DIRECTORIES, FTW_PHYS) < 0)
		return fcvm_fail(err, -EIO,
				 "the image's files could not all be copied to the volume; is "
				 "%s too small?",
				 limit);
	return 0;
}

int seed_files(int tree, const char *place, int busybox, const char *limit, struct fcvm_error *err)
{
	char contents[PATH_MAX + 2];
	struct stat model;

	snprintf(contents, sizeof(contents), "%s/.", place);
	if (stat(contents, &model) < 0)
		return 0;
	if (fchdir(tree) < 0 || chown(".", model.st_uid, model.st_gid) < 0 ||
	    chmod(".", model.st_mode & ALLPERMS) < 0)
		return fcvm_fail_errno(err, "give the volume the image's owner");
	return busybox < 0 ? 0 : copy_contents(contents, busybox, limit, err);
}

int seed_owner(int tree, const char *place, const char *user, struct fcvm_error *err)
{
	struct account account;
	struct stat status;

	/* An unknown user is reported when the workload is to start. */
	if (!user || access(place, F_OK) == 0 ||
	    account_look_up(user, &(struct fcvm_list){ 0 }, &account, err) < 0)
		return 0;
	if (fstat(tree, &status) < 0 ||
	    (status.st_uid == 0 && fchownat(tree, "", account.uid, account.gid, AT_EMPTY_PATH) < 0))
		return fcvm_fail_errno(err, "give the volume to user %s", user);
	return 0;
}
