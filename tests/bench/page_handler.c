/*
 * The peer of fcvm-uffd: a handler that answers each fault with one page, from a mapping of FILE.
 * It takes one region, and one client after another.
 *
 *   page-handler SOCKET FILE
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <linux/userfaultfd.h>

#define PAGE 4096ULL

static void serve(int client, const uint8_t *memory)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} rights;
	char json[512] = "";
	struct iovec text = { json, sizeof(json) - 1 };
	struct msghdr message = { NULL, 0, &text, 1, &rights, sizeof(rights) };
	struct pollfd awaited[] = { { -1, POLLIN }, { client, POLLRDHUP } };
	struct uffd_msg event;

	if (recvmsg(client, &message, 0) <= 0)
		err(1, "handshake");
	memcpy(&awaited[0].fd, CMSG_DATA(&rights.header), sizeof(int));
	uint64_t base = strtoull(json + strcspn(json, ":") + 1, NULL, 10);

	while (poll(awaited, 2, -1) > 0 && !awaited[1].revents) {
		if (read(awaited[0].fd, &event, sizeof(event)) < 0)
			continue;
		uint64_t address = event.arg.pagefault.address & ~(PAGE - 1);

		ioctl(awaited[0].fd, UFFDIO_COPY,
		      &(struct uffdio_copy){ address, (uintptr_t)memory + (address - base), PAGE });
	}
	close(awaited[0].fd);
	close(client);
}

int main(int argc, char **argv)
{
	struct sockaddr_un address = { AF_UNIX };
	int listener = socket(AF_UNIX, SOCK_STREAM, 0),
	    file = argc == 3 ? open(argv[2], O_RDONLY) : -1;

	if (file < 0)
		errx(2, "see the top of page_handler.c for its arguments");
	const uint8_t *memory = mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ,
				     MAP_PRIVATE | MAP_POPULATE, file, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", argv[1]);
	if (memory == MAP_FAILED ||
	    bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, 1) < 0)
		err(1, "%s", argv[1]);
	dprintf(STDOUT_FILENO, "ready\n");
	for (;;)
		serve(accept(listener, NULL, NULL), memory);
}
