#include "core/endpoint.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <linux/major.h>

#include "core/error.h"
#include "core/io.h"

static int open_twin(int fd, const struct stat *status, bool for_writing)
{
	int wanted = for_writing ? O_WRONLY : O_RDONLY, granted = fcntl(fd, F_GETFL) & O_ACCMODE;

	/* Opening /dev/tty or /dev/ptmx again would give another terminal. */
	if ((S_ISCHR(status->st_mode) && major(status->st_rdev) == TTYAUX_MAJOR) ||
	    (granted != wanted && granted != O_RDWR))
		return -1;
	return open(fcvm_fd_path(fd).text, wanted | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

void fcvm_endpoint_init(struct fcvm_endpoint *endpoint, int fd, bool for_writing, bool shared)
{
	struct stat status;

	*endpoint = (struct fcvm_endpoint){ .fd = fd, .twin = -1 };
	if (!shared || fstat(fd, &status) < 0)
		return;
	endpoint->is_socket = S_ISSOCK(status.st_mode);
	if (S_ISFIFO(status.st_mode) || isatty(fd)) {
		endpoint->twin = open_twin(fd, &status, for_writing);
		endpoint->may_block = endpoint->twin < 0;
	}
}

int fcvm_endpoint_copy(int fd, bool for_writing)
{
	struct stat status;
	int twin = isatty(fd) && fstat(fd, &status) == 0 ? open_twin(fd, &status, for_writing) : -1;

	return twin >= 0 ? twin : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

void fcvm_endpoint_close(struct fcvm_endpoint *endpoint)
{
	fcvm_close(&endpoint->fd);
	fcvm_close(&endpoint->twin);
}

static bool would_block(const struct fcvm_endpoint *endpoint, short events)
{
	return endpoint->may_block && fcvm_wait_fd(endpoint->fd, events, 0) < 0;
}

static int own_fd(const struct fcvm_endpoint *endpoint)
{
	return endpoint->twin >= 0 ? endpoint->twin : endpoint->fd;
}

ssize_t fcvm_endpoint_read(const struct fcvm_endpoint *endpoint, void *bytes, size_t size)
{
	if (would_block(endpoint, POLLIN))
		return -EAGAIN;
	ssize_t count = TEMP_FAILURE_RETRY(endpoint->is_socket
						   ? recv(endpoint->fd, bytes, size, MSG_DONTWAIT)
						   : read(own_fd(endpoint), bytes, size));

	return count < 0 ? fcvm_errno() : count;
}

ssize_t fcvm_endpoint_write(const struct fcvm_endpoint *endpoint, const void *bytes, size_t size)
{
	if (would_block(endpoint, POLLOUT))
		return -EAGAIN;
	if (endpoint->may_block)
		size = MIN(size, PIPE_BUF);
	ssize_t count = TEMP_FAILURE_RETRY(endpoint->is_socket
						   ? send(endpoint->fd, bytes, size, MSG_DONTWAIT)
						   : write(own_fd(endpoint), bytes, size));

	return count < 0 ? fcvm_errno() : count;
}
