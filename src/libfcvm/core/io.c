#include "core/io.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "core/clock.h"
#include "core/error.h"

int fcvm_write_all(int fd, const void *bytes, size_t size)
{
	const uint8_t *next = bytes;

	while (size > 0) {
		ssize_t count = TEMP_FAILURE_RETRY(write(fd, next, size));

		if (count < 0) {
			int r = errno == EAGAIN ? fcvm_wait_fd(fd, POLLOUT, FCVM_NEVER)
						: fcvm_errno();
			if (r < 0)
				return r;
			continue;
		}
		next += count;
		size -= (size_t)count;
	}
	return 0;
}

int fcvm_pwrite_all(int fd, const void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(pwrite(fd, (const uint8_t *)bytes + done,
							  size - done, (off_t)(offset + done)));
		if (count < 0)
			return fcvm_errno();
		done += (size_t)count;
	}
	return 0;
}

int fcvm_pread_all(int fd, void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(
			pread(fd, (uint8_t *)bytes + done, size - done, (off_t)(offset + done)));
		if (count <= 0)
			return count < 0 ? fcvm_errno() : -ENODATA;
		done += (size_t)count;
	}
	return 0;
}

int fcvm_read_to_end(int fd, size_t limit, struct fcvm_buffer *out)
{
	for (size_t total = 0; total <= limit;) {
		ssize_t count = fcvm_buffer_read(out, fd, MAX(total, 4 * FCVM_KIB));

		if (count <= 0)
			return (int)count;
		total += (size_t)count;
	}
	return -EFBIG;
}

int fcvm_read_file(int dirfd, const char *path, size_t limit, struct fcvm_buffer *out)
{
	FCVM_AUTO_CLOSE int fd = openat(dirfd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	return fd < 0 ? fcvm_errno() : fcvm_read_to_end(fd, limit, out);
}

int fcvm_write_setting(int dirfd, const char *path, const char *value)
{
	FCVM_AUTO_CLOSE int fd = openat(dirfd, path, O_WRONLY | O_CLOEXEC);

	return fd < 0 ? fcvm_errno() : fcvm_write_all(fd, value, strlen(value));
}

int fcvm_open_dir(int dirfd, const char *path)
{
	int fd = openat(dirfd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? fcvm_errno() : fd;
}

int fcvm_create_file(int dirfd, const char *path)
{
	int fd = openat(dirfd, path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	return fd < 0 ? fcvm_errno() : fd;
}

int fcvm_make_directories(const char *path, mode_t mode)
{
	FCVM_AUTO_FREE char *partial = strdup(path);

	if (!partial)
		return -ENOMEM;
	for (char *end = partial; *end;) {
		end = strchrnul(end + 1, '/');
		char separator = *end;

		*end = '\0';
		if (mkdir(partial, mode) < 0 && errno != EEXIST)
			return fcvm_errno();
		*end = separator;
	}
	return 0;
}

struct fcvm_fd_path fcvm_fd_path(int fd)
{
	struct fcvm_fd_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

int fcvm_list_dir(int dirfd, const char *path, struct fcvm_list *names)
{
	FCVM_AUTO_CLOSE int fd = fcvm_open_dir(dirfd, path);
	if (fd < 0)
		return fd;
	FCVM_AUTO_DIR DIR *dir = fdopendir(fd);
	if (!dir)
		return fcvm_errno();
	fcvm_take_fd(&fd);

	for (const struct dirent *entry; errno = 0, entry = readdir(dir);)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			fcvm_list_add(names, entry->d_name);
	if (errno != 0)
		return fcvm_errno();
	fcvm_list_sort(names);
	return names->failed ? -ENOMEM : 0;
}

int fcvm_wait_fd(int fd, short events, int64_t deadline_ms)
{
	struct pollfd watched = { .fd = fd, .events = events };
	long ready = TEMP_FAILURE_RETRY(poll(&watched, 1, fcvm_ms_until(deadline_ms)));

	if (ready < 0)
		return fcvm_errno();
	return ready > 0 ? 0 : -ETIMEDOUT;
}

int fcvm_open_socket_pair(int type, int *ret_own_fd)
{
	int ends[2];

	if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) < 0)
		return fcvm_errno();
	*ret_own_fd = ends[0];
	return ends[1];
}

int fcvm_set_nonblocking(int fd)
{
	int flags = fcntl(fd, F_GETFL);

	return flags < 0 || fcntl(fd, F_SETFL, flags | O_NONBLOCK) < 0 ? fcvm_errno() : 0;
}

void fcvm_close_strays(const int *kept, size_t count)
{
	for (int first = STDERR_FILENO + 1;;) {
		int next_kept = INT_MAX;

		for (size_t i = 0; i < count; i++)
			if (kept[i] >= first)
				next_kept = MIN(next_kept, kept[i]);
		if (next_kept > first)
			close_range((unsigned)first, (unsigned)next_kept - 1, 0);
		if (next_kept == INT_MAX)
			return;
		first = next_kept + 1;
	}
}

int fcvm_sync_file(int dirfd, const char *path)
{
	FCVM_AUTO_CLOSE int fd = openat(dirfd, path, O_RDONLY | O_CLOEXEC);

	return fd < 0 || fsync(fd) < 0 ? fcvm_errno() : 0;
}

int fcvm_sync_contents(int dirfd)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	int r = fcvm_list_dir(dirfd, ".", &names);

	for (size_t i = 0; i < names.count && r == 0; i++)
		r = fcvm_sync_file(dirfd, names.items[i]);
	return r < 0 ? r : fcvm_sync_file(dirfd, ".");
}

struct fcvm_fd_path fcvm_read_link_to_fd(int dirfd, const char *path)
{
	static const char prefix[] = "/proc/self/fd/";
	struct fcvm_fd_path target = { "" };

	if (readlinkat(dirfd, path, target.text, sizeof(target.text) - 1) < 0 ||
	    strncmp(target.text, prefix, strlen(prefix)) != 0)
		target.text[0] = '\0';
	return target;
}
