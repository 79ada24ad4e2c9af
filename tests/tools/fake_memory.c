#include "fake_memory.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <linux/userfaultfd.h>

static int uffd;
static size_t split;
static uint8_t *regions[2];

uint8_t *at(size_t offset)
{
	return offset < split ? regions[0] + offset : regions[1] + (offset - split);
}

static int add_region(int number, size_t offset, size_t length, size_t unit, char *json)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | (unit > PAGE ? MAP_HUGETLB : MAP_NORESERVE);
	uint8_t *base = regions[number] = mmap(NULL, length, PROT_READ | PROT_WRITE, flags, -1, 0);
	struct uffdio_register range = { { (uintptr_t)base, length },
					 UFFDIO_REGISTER_MODE_MISSING };

	if (base == MAP_FAILED || ioctl(uffd, UFFDIO_REGISTER, &range) < 0)
		err(1, "map a region");
	return sprintf(
		json,
		"%c{\"base_host_virt_addr\":%zu,\"size\":%zu,\"offset\":%zu,\"page_size\":%zu}",
		number ? ',' : '[', (size_t)base, length, offset, unit);
}

int shake_hands(const char *path, size_t size, size_t low_size, size_t unit)
{
	struct uffdio_api api = { UFFD_API, UFFD_FEATURE_EVENT_REMOVE };
	struct sockaddr_un address = { AF_UNIX };
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} rights = { { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	char json[512];

	split = low_size;
	uffd = (int)syscall(SYS_userfaultfd, O_NONBLOCK | UFFD_USER_MODE_ONLY);
	if (uffd < 0 || ioctl(uffd, UFFDIO_API, &api) < 0)
		err(1, "userfaultfd");
	int length = add_region(0, 0, size < low_size ? size : low_size, unit, json);

	if (size > low_size)
		length += add_region(1, low_size, size - low_size, unit, json + length);
	struct iovec text = { json, (size_t)length };
	struct msghdr message = { NULL, 0, &text, 1, &rights, sizeof(rights) };
	int handler = socket(AF_UNIX, SOCK_STREAM, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	memcpy(CMSG_DATA(&rights.header), &uffd, sizeof(uffd));
	if (connect(handler, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    sendmsg(handler, &message, 0) < 0 || write(handler, "]", 1) < 0)
		err(1, "%s", path);
	return uffd;
}

void map_file(int fd, size_t size)
{
	split = size;
	regions[0] = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (regions[0] == MAP_FAILED)
		err(1, "map the memory");
}
