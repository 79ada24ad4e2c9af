/*
 * Preloaded into QEMU, to hand its runner a userfaultfd. Only a process itself can make one for its
 * memory. This replaces none of QEMU's functions, and does nothing once QEMU has begun.
 *
 * QEMU's C library may be older than ours, so this uses only what has always been there.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/userfaultfd.h>

#include "vmm/write_tracker.h"

/* Linux 6.7: the kernel lifts a page's protection by itself, so no write waits for anyone. */
#ifndef UFFD_FEATURE_WP_ASYNC
#define UFFD_FEATURE_WP_ASYNC (1 << 15)
#endif

static void send_descriptor(int socket, int fd)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))] = { 0 };
	struct iovec byte = { &(char){ 0 }, 1 };
	const struct msghdr message = { .msg_iov = &byte,
					.msg_iovlen = 1,
					.msg_control = control,
					.msg_controllen = sizeof(control) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	header->cmsg_len = CMSG_LEN(sizeof(fd));
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	sendmsg(socket, &message, MSG_NOSIGNAL);
}

__attribute__((constructor)) static void hand_over(void)
{
	const char *digit = getenv(FCVM_WRITE_TRACKER_VARIABLE);
	struct uffdio_api wish = { UFFD_API, UFFD_FEATURE_WP_ASYNC };
	int socket = 0;

	/* Any user may have this kind. It still notes the kernel's writes, as those never wait. */
	int uffd = digit ? (int)syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY) : -1;
	if (uffd < 0)
		return;
	while (*digit)
		socket = socket * 10 + *digit++ - '0';
	if (ioctl(uffd, UFFDIO_API, &wish) == 0)
		send_descriptor(socket, uffd);
	close(uffd);
}
