#include "sockets.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "control/socket.h"
#include "core/io.h"

int sockets_open(const char *path, struct sockets *sockets, struct fcvm_error *err)
{
	const char *name = basename(path);
	char directory[PATH_MAX];

	snprintf(directory, sizeof(directory), "%.*s", (int)(name - path), path);
	snprintf(sockets->public, sizeof(sockets->public), "%s", name);
	snprintf(sockets->proxy, sizeof(sockets->proxy), "%s.fcvm", name);
	snprintf(sockets->stock, sizeof(sockets->stock), "%s.runc", name);
	sockets->dirfd = fcvm_open_dir(AT_FDCWD, directory);
	return sockets->dirfd < 0 ? fcvm_fail_code(err, sockets->dirfd, "open %s", directory) : 0;
}

void sockets_close(struct sockets *sockets)
{
	fcvm_close(&sockets->dirfd);
}

int sockets_lock(const struct sockets *sockets)
{
	FCVM_AUTO_CLOSE int fd = fcvm_open_dir(sockets->dirfd, ".");

	return fd >= 0 && flock(fd, LOCK_EX) < 0 ? fcvm_errno() : fcvm_take_fd(&fd);
}

bool sockets_are_taken_over(const struct sockets *sockets)
{
	struct stat status;

	return fstatat(sockets->dirfd, sockets->public, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISLNK(status.st_mode);
}

int sockets_take_over(const struct sockets *sockets, struct fcvm_error *err)
{
	int dirfd = sockets->dirfd;

	sockets_remove(sockets);
	FCVM_AUTO_CLOSE int listener = fcvm_socket_listen(dirfd, sockets->proxy);
	if (listener < 0)
		return fcvm_fail_code(err, listener, "listen on %s", sockets->proxy);
	/* In one step, since a `start` that found no socket would start a second stock shim. */
	if (fchmodat(dirfd, sockets->proxy, 0600, 0) < 0 ||
	    symlinkat(sockets->proxy, dirfd, sockets->stock) < 0 ||
	    renameat2(dirfd, sockets->stock, dirfd, sockets->public, RENAME_EXCHANGE) < 0)
		return fcvm_fail_errno(err, "take over the socket %s", sockets->public);
	return fcvm_take_fd(&listener);
}

void sockets_remove(const struct sockets *sockets)
{
	if (sockets_are_taken_over(sockets))
		unlinkat(sockets->dirfd, sockets->public, 0);
	unlinkat(sockets->dirfd, sockets->stock, 0);
	unlinkat(sockets->dirfd, sockets->proxy, 0);
}
