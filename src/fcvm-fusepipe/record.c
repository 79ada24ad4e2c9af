#include "record.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>

#include "core/error.h"
#include "core/io.h"
#include "export.h"

#define RECORD_XATTR OWN_XATTR_PREFIX "stat"
#define FORMAT 1

struct text {
	char text[80];
};

static bool may_take_xattrs(const struct file *file)
{
	return S_ISREG(file->real.st_mode) || S_ISDIR(file->real.st_mode);
}

/* A device's number can change at a reboot, so it serves only where there is no birth. */
static struct text name_among_owners(const struct file *file)
{
	const struct inode_key *key = &file->key;
	struct text name;

	snprintf(name.text, sizeof(name.text), "%" PRIx64 "-%" PRIx64, key->number,
		 (uint64_t)key->birth_ns ?: key->device);
	return name;
}

static bool parse(const char *text, struct record *record)
{
	uint32_t format;
	uint32_t *const numbers[] = { &format,	     &record->uid,    &record->gid,
				      &record->mode, &record->device, &record->host_mode };
	char *end;

	for (size_t i = 0; i < FCVM_COUNT(numbers); i++, text = end) {
		*numbers[i] = (uint32_t)strtoul(text, &end, 0);
		if (end == text)
			return false;
	}
	return format == FORMAT;
}

bool record_read(const struct file *file, struct record *ret_record)
{
	struct text value = { "" };
	const size_t room = sizeof(value.text) - 1;

	if (!may_take_xattrs(file) ||
	    (getxattr(fcvm_fd_path(file->fd).text, RECORD_XATTR, value.text, room) < 0 &&
	     errno == ENOTSUP)) {
		if (readlinkat(export.owners_fd, name_among_owners(file).text, value.text, room) <
		    0)
			return false;
	}
	return parse(value.text, ret_record);
}

/* A symbolic link holds a short text in its inode, and is read in one call. */
static int write_among_owners(const struct file *file, const char *value)
{
	struct text draft;

	if (export.owners_fd < 0)
		return -EPERM;
	snprintf(draft.text, sizeof(draft.text), "draft-%d", gettid());
	unlinkat(export.owners_fd, draft.text, 0);
	if (symlinkat(value, export.owners_fd, draft.text) < 0 ||
	    renameat(export.owners_fd, draft.text, export.owners_fd, name_among_owners(file).text) <
		    0)
		return fcvm_errno();
	return 0;
}

int record_write(const struct file *file, const struct record *record)
{
	struct text value;

	snprintf(value.text, sizeof(value.text), "%d %d %d %#o %u %#o", FORMAT, (int)record->uid,
		 (int)record->gid, record->mode, record->device, record->host_mode);
	if (!may_take_xattrs(file))
		return write_among_owners(file, value.text);
	if (setxattr(fcvm_fd_path(file->fd).text, RECORD_XATTR, value.text, strlen(value.text),
		     0) == 0)
		return 0;
	return errno == ENOTSUP ? write_among_owners(file, value.text) : fcvm_errno();
}

void record_erase(const struct file *file)
{
	if (!may_take_xattrs(file) ||
	    (removexattr(fcvm_fd_path(file->fd).text, RECORD_XATTR) < 0 && errno == ENOTSUP))
		record_discard(file);
}

void record_discard(const struct file *file)
{
	unlinkat(export.owners_fd, name_among_owners(file).text, 0);
}
