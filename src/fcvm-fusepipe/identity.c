#include "identity.h"

#include <fcntl.h>
#include <sys/fsuid.h>

#include "core/error.h"
#include "core/io.h"
#include "export.h"
#include "numbers.h"
#include "record.h"

#define NOBODY 65534

static bool is_device(mode_t mode)
{
	return S_ISCHR(mode) || S_ISBLK(mode);
}

static struct stat show_without_record(const struct file *file)
{
	struct stat shown = file->real;

	if (!export.is_root) {
		shown.st_uid = shown.st_uid == export.own_uid ? export.shown_uid : NOBODY;
		shown.st_gid = shown.st_gid == export.own_gid ? export.shown_gid : NOBODY;
	}
	shown.st_ino = numbers_show(shown.st_ino);
	/* The client sees one device, so the numbers of others beneath it must not collide. */
	if (shown.st_dev != export.device)
		shown.st_ino ^= (shown.st_dev * 40503 | 1) << 48;
	return shown;
}

struct stat identity_show(const struct file *file)
{
	struct stat shown = show_without_record(file);
	struct record record;

	if (!record_read(file, &record))
		return shown;
	shown.st_uid = record.uid == HOSTS_ID ? shown.st_uid : record.uid;
	shown.st_gid = record.gid == HOSTS_ID ? shown.st_gid : record.gid;
	if (record.host_mode == (shown.st_mode & ALLPERMS))
		shown.st_mode = (shown.st_mode & S_IFMT) | (record.mode & ALLPERMS);
	if (S_ISREG(shown.st_mode) && is_device(record.mode)) {
		shown.st_mode = (record.mode & S_IFMT) | (shown.st_mode & ALLPERMS);
		shown.st_rdev = record.device;
	}
	return shown;
}

static mode_t stand_in_for_device(void)
{
	return S_IFREG | S_IRUSR | S_IWUSR;
}

mode_t identity_host_mode(mode_t mode)
{
	if (is_device(mode) && !(export.allows_devices && export.is_root))
		return stand_in_for_device();
	if (S_ISREG(mode) && !export.allows_setuid)
		mode &= ~(mode_t)(S_ISUID | S_ISGID);
	/* So that the user can read and delete all, and this server too. */
	if (!export.is_root && (S_ISREG(mode) || S_ISDIR(mode)))
		mode |= S_ISDIR(mode) ? S_IRWXU : S_IRUSR | S_IWUSR;
	return mode;
}

/* Even root may be refused, as by NFS or in a user namespace. The record then has the owner. */
static int set_host_owner(struct file *file, const struct stat *wanted)
{
	if (!export.is_root ||
	    (wanted->st_uid == file->real.st_uid && wanted->st_gid == file->real.st_gid))
		return 0;
	if (fchownat(file->fd, "", wanted->st_uid, wanted->st_gid, AT_EMPTY_PATH) < 0)
		return errno == EPERM || errno == EINVAL ? 0 : fcvm_errno();
	return file_examine(file);
}

static int set_host_mode(struct file *file, mode_t wanted)
{
	const struct stat *real = &file->real;
	bool stands_in = S_ISREG(real->st_mode) && is_device(wanted);
	mode_t mode = (stands_in ? stand_in_for_device() : identity_host_mode(wanted)) & ALLPERMS;
	/* Without CAP_FSETID, only a member of a directory's group can make it set-gid. */
	bool joins_group = export.is_root && (mode & S_ISGID);

	if (S_ISLNK(real->st_mode) || mode == (real->st_mode & ALLPERMS))
		return 0;
	if (joins_group)
		setfsgid(real->st_gid);
	int r = chmod(fcvm_fd_path(file->fd).text, mode) < 0 ? fcvm_errno() : 0;

	if (joins_group)
		setfsgid(export.own_gid);
	return r < 0 ? r : file_examine(file);
}

int identity_set(struct file *file, const struct stat *wanted)
{
	/* That would hand one of the host's devices to its users. */
	if (is_device(file->real.st_mode) && !export.allows_devices)
		return -EPERM;
	int r = set_host_owner(file, wanted) ?: set_host_mode(file, wanted->st_mode);
	if (r < 0)
		return r;
	const struct stat plain = show_without_record(file);
	const struct record record = {
		.uid = wanted->st_uid == plain.st_uid ? HOSTS_ID : wanted->st_uid,
		.gid = wanted->st_gid == plain.st_gid ? HOSTS_ID : wanted->st_gid,
		.mode = wanted->st_mode,
		.device = (uint32_t)wanted->st_rdev,
		.host_mode = plain.st_mode & ALLPERMS,
	};

	if (record.uid == HOSTS_ID && record.gid == HOSTS_ID && record.mode == plain.st_mode)
		record_erase(file);
	else
		r = record_write(file, &record);
	return r < 0 ? r : file_examine(file);
}

mode_t identity_without_privileges(mode_t mode)
{
	return S_ISDIR(mode) ? mode : mode & ~(mode_t)(S_ISUID | (mode & S_IXGRP ? S_ISGID : 0));
}

int identity_drop_privileges(struct file *file)
{
	struct stat wanted = identity_show(file);

	if (wanted.st_mode == identity_without_privileges(wanted.st_mode))
		return 0;
	wanted.st_mode = identity_without_privileges(wanted.st_mode);
	return identity_set(file, &wanted);
}
