#include "control/socket.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "confine/jail.h"

#define READ_SIZE (16 * FCVM_KIB)

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(FCVM_MAX_PASSED_FDS * sizeof(int))];
};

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

int fcvm_socket_listen_at_path(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct stat status;

	if (!*path || strlen(path) >= sizeof(address.sun_path))
		return *path ? -ENAMETOOLONG : -ENOENT;
	memcpy(address.sun_path, path, strlen(path));
	if (lstat(path, &status) == 0 && S_ISSOCK(status.st_mode)) {
		FCVM_AUTO_CLOSE int trial = connect_to(address);

		if (trial == -ECONNREFUSED)
			unlink(path);
	}
	return listen_at(address);
}

int fcvm_socket_send(int fd, const struct fcvm_buffer *bytes, const struct fcvm_passed_fds *passed)
{
	struct iovec rest = { bytes->data, bytes->length };
	struct msghdr message = { .msg_iov = &rest, .msg_iovlen = 1 };
	union rights rights = { .bytes = { 0 } };

	if (bytes->failed)
		return -ENOMEM;
	if (passed) {
		size_t size = passed->count * sizeof(int);

		rights.header.cmsg_len = CMSG_LEN(size);
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&rights.header), passed->fds, size);
		message.msg_control = &rights;
		message.msg_controllen = CMSG_SPACE(size);
	}
	while (rest.iov_len > 0) {
		ssize_t count = TEMP_FAILURE_RETRY(sendmsg(fd, &message, MSG_NOSIGNAL));

		if (count < 0)
			return fcvm_errno();
		rest = (struct iovec){ (char *)rest.iov_base + count,
				       rest.iov_len - (size_t)count };
		message.msg_control = NULL;
		message.msg_controllen = 0;
	}
	return 0;
}

static void take_rights(const struct cmsghdr *header, struct fcvm_passed_fds *passed)
{
	if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
		return;
	for (size_t at = 0; CMSG_LEN(at) < header->cmsg_len; at += sizeof(int)) {
		int fd;

		memcpy(&fd, CMSG_DATA(header) + at, sizeof(fd));
		if (passed->count < FCVM_MAX_PASSED_FDS)
			passed->fds[passed->count++] = fd;
		else
			close(fd);
	}
}

ssize_t fcvm_socket_receive(int fd, struct fcvm_buffer *input, struct fcvm_passed_fds *passed)
{
	union rights rights;
	struct iovec room = { fcvm_buffer_reserve(input, READ_SIZE), READ_SIZE };
	struct msghdr message = {
		.msg_iov = &room,
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = sizeof(rights),
	};

	if (!room.iov_base)
		return -ENOMEM;
	ssize_t count = TEMP_FAILURE_RETRY(recvmsg(fd, &message, MSG_CMSG_CLOEXEC));
	if (count < 0)
		return fcvm_errno();
	take_rights(CMSG_FIRSTHDR(&message), passed);
	input->length += (size_t)count;
	return count;
}

void fcvm_passed_fds_close(struct fcvm_passed_fds *passed)
{
	while (passed->count > 0)
		fcvm_close(&passed->fds[--passed->count]);
}
