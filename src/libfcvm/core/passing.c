#include "core/passing.h"

#include <string.h>
#include <sys/socket.h>

#include "core/error.h"

#define READ_SIZE (16 * FCVM_KIB)

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(FCVM_MAX_PASSED_FDS * sizeof(int))];
};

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
