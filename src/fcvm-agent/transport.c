#include "transport.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <linux/netlink.h>
#include <linux/vm_sockets.h>

#include "core/io.h"
#include "core/protocol.h"

static int connect_vsock(struct fcvm_error *err)
{
	const struct sockaddr_vm host = {
		.svm_family = AF_VSOCK,
		.svm_cid = VMADDR_CID_HOST,
		.svm_port = FCVM_LINK_VSOCK_PORT,
	};
	/* The default of two seconds is short for a busy host, which has a limit of its own. */
	const struct timeval patience = { .tv_sec = 3600 };
	FCVM_AUTO_CLOSE int fd = socket(AF_VSOCK, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 ||
	    setsockopt(fd, AF_VSOCK, SO_VM_SOCKETS_CONNECT_TIMEOUT, &patience, sizeof(patience)) <
		    0 ||
	    connect(fd, (const struct sockaddr *)&host, sizeof(host)) < 0 ||
	    fcvm_set_nonblocking(fd) < 0)
		return fcvm_fail_errno(err, "connect to the host");
	return fcvm_take_fd(&fd);
}

static int open_first_port(void)
{
	FCVM_AUTO_LIST struct fcvm_list ports = { 0 };
	char path[64];

	if (fcvm_list_dir(AT_FDCWD, "/sys/class/virtio-ports", &ports) < 0 || ports.count == 0)
		return -ENOENT;
	snprintf(path, sizeof(path), "/dev/%s", ports.items[0]);
	int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? fcvm_errno() : fd;
}

/* The driver adds ports in the background. Its last event for a port comes when that can open. */
static int await_port(void)
{
	const struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	FCVM_AUTO_CLOSE int events =
		socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);

	if (events < 0 || bind(events, (const struct sockaddr *)&kernel, sizeof(kernel)) < 0)
		return fcvm_errno();
	for (;;) {
		char ignored;
		int fd = open_first_port();

		if (fd != -ENOENT && fd != -ENXIO)
			return fd;
		if (recv(events, &ignored, 1, 0) < 0 && errno != ENOBUFS)
			return fcvm_errno();
	}
}

/* A port polls as hung up until the host's side opens, so only an edge can be waited for. */
static int await_host(int port)
{
	struct epoll_event event = { .events = EPOLLOUT | EPOLLET };
	FCVM_AUTO_CLOSE int epoll = epoll_create1(EPOLL_CLOEXEC);

	if (epoll < 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, port, &event) < 0)
		return fcvm_errno();
	do {
		if (epoll_wait(epoll, &event, 1, -1) < 0)
			return fcvm_errno();
	} while (event.events & EPOLLHUP);
	return 0;
}

static int connect_serial(struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int port = await_port();
	int r = port < 0 ? port : await_host(port);

	return r < 0 ? fcvm_fail_code(err, r, "open the serial port") : fcvm_take_fd(&port);
}

int transport_connect(const char *transport, struct fcvm_error *err)
{
	return strcmp(transport, "vsock") == 0 ? connect_vsock(err) : connect_serial(err);
}
