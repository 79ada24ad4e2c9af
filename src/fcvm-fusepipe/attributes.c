/* Requests that read and change what stat(2) shows, and their like. */
#include <fcntl.h>
#include <limits.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/io.h"
#include "export.h"
#include "handles.h"
#include "identity.h"
#include "leases.h"
#include "nodes.h"
#include "operations.h"
#include "stream.h"

#define SETS_IDENTITY (FUSE_SET_ATTR_MODE | FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID)
#define SETS_TIMES (FUSE_SET_ATTR_ATIME | FUSE_SET_ATTR_MTIME)

void attributes_expire(fuse_ino_t node)
{
	const struct fuse_notify_inval_inode_out but_no_pages = { node, -1, 0 };

	stream_send(0, FUSE_NOTIFY_INVAL_INODE, &but_no_pages, sizeof(but_no_pages));
}

static void reply_attributes(fuse_req_t request, int result, fuse_ino_t node,
			     const struct file *file)
{
	if (result < 0) {
		reply_result(request, result);
		return;
	}
	struct stat shown;
	double lease_s = lease_attributes(node, file, &shown);

	fuse_reply_attr(request, &shown, lease_s);
}

struct stat attributes_of_missing(fuse_ino_t id)
{
	struct node node = { 0 };

	nodes_copy(id, &node);
	return (struct stat){ .st_ino = node.key.number,
			      .st_mode = node.key.type | 0555,
			      .st_nlink = 1 };
}

static void on_getattr(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *info)
{
	AUTO_FILE(file);

	(void)info;
	int r = nodes_open(node, &file);
	if (r != -ENOENT) {
		reply_attributes(request, r, node, &file);
		return;
	}
	const struct stat shown = attributes_of_missing(node);

	fuse_reply_attr(request, &shown, SHORT_LEASE_S);
}

static struct statx_timestamp stamp(struct timespec time)
{
	return (struct statx_timestamp){ time.tv_sec, (uint32_t)time.tv_nsec };
}

/* The kernel asks in this way for a file's birth. */
void attributes_serve_statx(const struct fcvm_fuse_request *request)
{
	AUTO_FILE(file);

	int r = nodes_open(request->node, &file);
	if (r < 0) {
		reply_directly(request, r, NULL, 0);
		return;
	}
	struct stat shown;
	const int64_t lease_ns =
		(int64_t)(lease_attributes(request->node, &file, &shown) * FCVM_NS_PER_S);
	const int64_t birth_ns = file.key.birth_ns;
	const struct timespec birth = { birth_ns / FCVM_NS_PER_S, birth_ns % FCVM_NS_PER_S };
	const struct {
		uint64_t lifetime_s;
		uint32_t lifetime_ns, flags;
		uint64_t spare[2];
		struct statx status;
	} answer = {
		.lifetime_s = (uint64_t)(lease_ns / FCVM_NS_PER_S),
		.lifetime_ns = (uint32_t)(lease_ns % FCVM_NS_PER_S),
		.status = {
			.stx_mask = STATX_BASIC_STATS | (birth_ns ? STATX_BTIME : 0),
			.stx_blksize = (uint32_t)shown.st_blksize,
			.stx_nlink = (uint32_t)shown.st_nlink,
			.stx_uid = shown.st_uid,
			.stx_gid = shown.st_gid,
			.stx_mode = (uint16_t)shown.st_mode,
			.stx_ino = shown.st_ino,
			.stx_size = (uint64_t)shown.st_size,
			.stx_blocks = (uint64_t)shown.st_blocks,
			.stx_atime = stamp(shown.st_atim),
			.stx_btime = stamp(birth),
			.stx_ctime = stamp(shown.st_ctim),
			.stx_mtime = stamp(shown.st_mtim),
			.stx_rdev_major = major(shown.st_rdev),
			.stx_rdev_minor = minor(shown.st_rdev),
		},
	};

	reply_directly(request, 0, &answer, sizeof(answer));
}

static bool must_drop_privileges(int valid)
{
	const struct fuse_setattr_in *raw = current_body();

	/* Before a write, the kernel asks for it by setting nothing. */
	return export.drops_privileges &&
	       ((raw->valid & FATTR_KILL_SUIDGID) ||
		!(valid & (SETS_IDENTITY | SETS_TIMES | FUSE_SET_ATTR_SIZE)));
}

static int change_identity(struct file *file, const struct stat *given, int valid)
{
	struct stat wanted = identity_show(file);

	if (must_drop_privileges(valid))
		wanted.st_mode = identity_without_privileges(wanted.st_mode);
	if ((valid & FUSE_SET_ATTR_MODE) && S_ISLNK(wanted.st_mode))
		return -EOPNOTSUPP;
	if (valid & FUSE_SET_ATTR_MODE)
		wanted.st_mode = (wanted.st_mode & S_IFMT) | (given->st_mode & ALLPERMS);
	if (valid & FUSE_SET_ATTR_UID)
		wanted.st_uid = given->st_uid;
	if (valid & FUSE_SET_ATTR_GID)
		wanted.st_gid = given->st_gid;
	/* The time of change moves even if all that changes is a record, or nothing. */
	if (fchownat(file->fd, "", (uid_t)-1, (gid_t)-1, AT_EMPTY_PATH) < 0)
		return fcvm_errno();
	return file_examine(file) ?: identity_set(file, &wanted);
}

/* A file that was opened for writing can be cut whatever its mode is now. */
static int resize(const struct file *file, off_t size, const struct fuse_file_info *info)
{
	AUTO_HANDLE(handle, info ? info->fh : 0);

	if (handle_check(handle) == 0 && (handle->flags & O_ACCMODE) != O_RDONLY)
		return ftruncate(handle->fd, size) < 0 ? fcvm_errno() : 0;
	return truncate(fcvm_fd_path(file->fd).text, size) < 0 ? fcvm_errno() : 0;
}

static struct timespec time_to_set(struct timespec given, bool is_set, bool is_now)
{
	if (is_set && !is_now)
		return given;
	return (struct timespec){ .tv_nsec = is_set ? UTIME_NOW : UTIME_OMIT };
}

static int set_times(const struct file *file, const struct stat *given, int valid)
{
	const struct timespec times[] = {
		time_to_set(given->st_atim, valid & FUSE_SET_ATTR_ATIME,
			    valid & FUSE_SET_ATTR_ATIME_NOW),
		time_to_set(given->st_mtim, valid & FUSE_SET_ATTR_MTIME,
			    valid & FUSE_SET_ATTR_MTIME_NOW),
	};

	return utimensat(file->fd, "", times, AT_EMPTY_PATH) < 0 ? fcvm_errno() : 0;
}

static void on_setattr(fuse_req_t request, fuse_ino_t node, struct stat *given, int valid,
		       struct fuse_file_info *info)
{
	AUTO_FILE(file);

	int r = nodes_open(node, &file);
	if (r == 0 && (valid & SETS_IDENTITY))
		r = change_identity(&file, given, valid);
	else if (r == 0 && must_drop_privileges(valid))
		r = identity_drop_privileges(&file);
	if (r == 0 && (valid & FUSE_SET_ATTR_SIZE))
		r = resize(&file, given->st_size, info);
	if (r == 0 && (valid & SETS_TIMES))
		r = set_times(&file, given, valid);
	reply_attributes(request, r ?: file_examine(&file), node, &file);
}

static void on_readlink(fuse_req_t request, fuse_ino_t node)
{
	char target[PATH_MAX] = "";
	AUTO_FILE(file);

	int r = nodes_open(node, &file);
	if (r == 0 && readlinkat(file.fd, "", target, sizeof(target) - 1) < 0)
		r = fcvm_errno();
	if (r < 0)
		reply_result(request, r);
	else
		fuse_reply_readlink(request, target);
}

static void on_statfs(fuse_req_t request, fuse_ino_t node)
{
	struct statvfs disk;
	AUTO_FILE(file);

	int r = nodes_open(node, &file);
	if (r == 0 && fstatvfs(file.fd, &disk) < 0)
		r = fcvm_errno();
	if (r < 0)
		reply_result(request, r);
	else
		fuse_reply_statfs(request, &disk);
}

void add_attribute_operations(struct fuse_lowlevel_ops *operations)
{
	operations->getattr = on_getattr;
	operations->setattr = on_setattr;
	operations->readlink = on_readlink;
	operations->statfs = on_statfs;
}
