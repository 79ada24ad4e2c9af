#include "vmm/write_tracker.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <linux/userfaultfd.h>

#include "child/program.h"
#include "config.h"
#include "core/error.h"
#include "core/passing.h"

int fcvm_write_tracker_open_library(void)
{
	FCVM_AUTO_FREE char *path = fcvm_find_companion(FCVM_LIBEXEC_FROM_BIN "/write-tracker.so");
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	return fd < 0 ? fcvm_errno() : fd;
}

/* A wrapper that executes the VMM has sent one of its own first. */
int fcvm_write_tracker_receive(int socket)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };
	int last = -ENOTSUP;

	for (;;) {
		FCVM_CLEANUP(fcvm_passed_fds_close) struct fcvm_passed_fds passed = { 0 };

		if (fcvm_socket_receive(socket, &bytes, &passed) <= 0 || passed.count == 0)
			return last;
		fcvm_close(&last);
		last = fcvm_take_fd(&passed.fds[0]);
	}
}

int fcvm_write_tracker_watch(int tracker, uint64_t address, uint64_t size)
{
	struct uffdio_register wish = { { address, size }, UFFDIO_REGISTER_MODE_WP };

	return ioctl(tracker, UFFDIO_REGISTER, &wish) < 0 ? fcvm_errno() : 0;
}

int fcvm_write_tracker_protect(int tracker, uint64_t address, uint64_t size)
{
	struct uffdio_writeprotect wish = { { address, size }, UFFDIO_WRITEPROTECT_MODE_WP };

	return ioctl(tracker, UFFDIO_WRITEPROTECT, &wish) < 0 ? fcvm_errno() : 0;
}
