#include "control/socket.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "confine/jail.h"
#include "core/error.h"

static struct sockaddr_un address_of(int dirfd, const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", dirfd, name);
	return address;
}

static int listen_at(struct sockaddr_un address)
{
	FCVM_AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return fcvm_errno();
	return fcvm_take_fd(&fd);
}

static int connect_to(struct sockaddr_un address)
{
	FCVM_AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return fcvm_errno();
	return fcvm_take_fd(&fd);
}

int fcvm_socket_listen(int dirfd, const char *name)
{
	return listen_at(address_of(dirfd, name));
}

int fcvm_socket_connect(int dirfd, const char *name)
{
	return connect_to(address_of(dirfd, name));
}

int fcvm_socket_accept(int listener, enum fcvm_peer expected, int flags)
{
	FCVM_AUTO_CLOSE int fd = accept4(listener, NULL, NULL, flags | SOCK_CLOEXEC);
	struct ucred peer;

	if (fd < 0 ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) < 0)
		return fcvm_errno();
	bool is_jailed = geteuid() == 0 && peer.gid == FCVM_JAIL_ID;

	if (peer.uid != geteuid() && peer.uid != 0 && !(expected == FCVM_PEER_VMM && is_jailed))
		return -ECONNABORTED;
	return fcvm_take_fd(&fd);
}

static int spell_address(const char *path, struct sockaddr_un *ret)
{
	*ret = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (!*path || strlen(path) >= sizeof(ret->sun_path))
		return *path ? -ENAMETOOLONG : -ENOENT;
	memcpy(ret->sun_path, path, strlen(path));
	return 0;
}

int fcvm_socket_connect_datagrams(const char *path)
{
	FCVM_AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;

	int r = fd < 0 ? fcvm_errno() : spell_address(path, &address);
	if (r < 0)
		return r;
	return connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ? fcvm_errno()
									     : fcvm_take_fd(&fd);
}

int fcvm_socket_listen_at_path(const char *path)
{
	struct sockaddr_un address;
	struct stat status;

	int r = spell_address(path, &address);
	if (r < 0)
		return r;
	if (lstat(path, &status) == 0 && S_ISSOCK(status.st_mode)) {
		FCVM_AUTO_CLOSE int trial = connect_to(address);

		if (trial == -ECONNREFUSED)
			unlink(path);
	}
	return listen_at(address);
}
