#include "quota.h"

#include <fcntl.h>
#include <stdio.h>

#include "core/io.h"

static size_t read_limit(int fd)
{
	char text[32] = "";

	return read(fd, text, sizeof(text) - 1) > 0 ? strtoul(text, NULL, 10) : SIZE_MAX;
}

static int open_setting(const char *directory, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/sys/%s/%s", directory, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

void quota_open(struct quota *quota, const char *name, const char *name_in_namespace, size_t unit)
{
	FCVM_AUTO_CLOSE int inner = open_setting("user", name_in_namespace);

	*quota = (struct quota){ open_setting("fs/inotify", name), (off_t)geteuid() << 30 };
	size_t outer_limit = read_limit(quota->fd), inner_limit = read_limit(inner);

	quota->limit = outer_limit == SIZE_MAX ? 0 : MIN(outer_limit, inner_limit) / unit;
}

static int set_lock(const struct quota *quota, short type, off_t byte)
{
	return fcntl(quota->fd, F_OFD_SETLK, &(struct flock){ type, SEEK_SET, byte, 1 });
}

/* Asking as the process, and not as the description, finds this server's own locks too. */
bool quota_take(struct quota *quota, size_t ceiling)
{
	for (off_t byte = quota->start; byte < quota->start + (off_t)ceiling;) {
		struct flock other = { F_WRLCK, SEEK_SET, byte, 1 };

		if (fcntl(quota->fd, F_GETLK, &other) < 0 || other.l_len == 0)
			return false;
		if (other.l_type != F_UNLCK) {
			byte = other.l_start + other.l_len;
			continue;
		}
		if (!fcvm_buffer_reserve(&quota->held, sizeof(byte)) ||
		    set_lock(quota, F_RDLCK, byte) < 0)
			return false;
		fcvm_buffer_append(&quota->held, &byte, sizeof(byte));
		quota->taken++;
		return true;
	}
	return false;
}

void quota_give_back(struct quota *quota)
{
	quota->held.length -= sizeof(off_t);
	set_lock(quota, F_UNLCK, ((const off_t *)quota->held.data)[--quota->taken]);
}
