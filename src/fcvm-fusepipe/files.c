/* Requests that open and close files, and that work on their contents. */
#include <fcntl.h>

#include "acls.h"
#include "core/error.h"
#include "core/io.h"
#include "core/lock.h"
#include "export.h"
#include "handles.h"
#include "identity.h"
#include "lockers.h"
#include "nodes.h"
#include "operations.h"
#include "polling.h"
#include "replay.h"
#include "ring.h"
#include "stream.h"

/* The answer has 32 bits for the count. */
#define MAX_COPY_SIZE FCVM_GIB

/* Appending is decided at each write, as the client's process can turn it on and off. */
static int host_flags(int flags)
{
	flags &= O_ACCMODE | O_SYNC | O_DSYNC;
	/* A cache of writes reads the rest of each page. */
	return export.is_delegated && (flags & O_ACCMODE) == O_WRONLY
		       ? (flags & ~O_ACCMODE) | O_RDWR
		       : flags;
}

/* Takes `fd`. Returns 1 if the client has its attributes wrong. */
static int hand_out(fuse_ino_t node, const struct file *file, int fd, struct fuse_file_info *info)
{
	struct handle handle = { 0,	      node,
				 fd,	      host_flags(info->flags),
				 info->flags, file->real.st_size };

	int r = fd < 0 ? fd : handles_add(&handle, file);
	if (r < 0)
		return r;
	info->fh = handle.id;
	unsigned stale = export.is_delegated ? STALE_NOTHING : nodes_revalidate(node, file);

	polling_wake();
	if (stale & STALE_ATTRIBUTES)
		attributes_expire(node);
	info->keep_cache = !(stale & STALE_PAGES);
	/* Through the cache, an append would be split at the ends of pages. */
	info->direct_io = !export.is_delegated &&
			  (info->flags & (O_ACCMODE | O_APPEND)) == (O_WRONLY | O_APPEND);
	return stale & STALE_ATTRIBUTES ? 1 : 0;
}

/* sendfile(2) stops at the size that the client knows. It remembers one such open at a time. */
static void reply_once_size_is_known(fuse_req_t request, fuse_ino_t id,
				     const struct fuse_file_info *info)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct node node = { 0 };

	nodes_copy(id, &node);
	const struct fcvm_fuse_reopened notice = { { id, node.generation },
						   current_request->unique };
	FCVM_LOCK(&lock);

	stream_send(0, FCVM_FUSE_RESIZED, &notice, sizeof(notice));
	fuse_reply_open(request, info);
}

static void on_open(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *info)
{
	AUTO_FILE(file);

	int r = nodes_open(node, &file)
			?: hand_out(node, &file, file_reopen(&file, host_flags(info->flags)), info);
	if (r >= 0 && replay_make_way(node))
		r = 1;
	if (r < 0)
		reply_result(request, r);
	else if (r > 0 && (info->flags & O_ACCMODE) != O_WRONLY)
		reply_once_size_is_known(request, node, info);
	else
		fuse_reply_open(request, info);
}

/*
 * The client thought that the name was free, so it has checked no permission. ESTALE makes it look
 * again, but only once, so that is kept for those whom it might refuse.
 */
static int open_existing(fuse_req_t request, int dirfd, const char *name, int flags,
			 struct file *file)
{
	uid_t requester = fuse_req_ctx(request)->uid;

	if (file_open_entry(dirfd, name, file) < 0)
		return -ESTALE;
	const struct stat shown = identity_show(file);

	if (!S_ISREG(shown.st_mode) || (requester != 0 && requester != shown.st_uid))
		return -ESTALE;
	FCVM_AUTO_CLOSE int fd = file_reopen(file, host_flags(flags) | (flags & O_TRUNC));

	return fd < 0 ? fd : file_examine(file) ?: fcvm_take_fd(&fd);
}

/* Returns the descriptor. With no name, it is a temporary file. */
static int create(fuse_req_t request, const struct file *directory, const char *name, mode_t mode,
		  int flags, struct file *file)
{
	mode = acls_limit_mode(directory, mode, fuse_req_ctx(request)->umask);
	int how = name ? O_CREAT | O_EXCL : O_TMPFILE | (flags & O_EXCL);
	FCVM_AUTO_CLOSE int fd =
		openat(directory->fd, name ?: ".", host_flags(flags) | how | O_CLOEXEC,
		       identity_host_mode(mode) & ALLPERMS);

	if (fd < 0 && errno == EEXIST && name && !(flags & O_EXCL))
		return open_existing(request, directory->fd, name, flags, file);
	if (fd < 0)
		return fcvm_errno();
	/* A pin that shared this description would keep its locks. */
	int r = file_adopt(file, open(fcvm_fd_path(fd).text, O_PATH | O_CLOEXEC))
			?: entry_claim(request, directory, name, mode, 0, file);

	return r < 0 ? r : fcvm_take_fd(&fd);
}

static void on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
		      struct fuse_file_info *info)
{
	struct fuse_entry_param entry = { 0 };
	AUTO_FILE(directory);
	AUTO_FILE(file);

	name = current_request->opcode == FUSE_TMPFILE ? NULL : name;
	FCVM_AUTO_CLOSE int fd = nodes_open(parent, &directory)
					 ?: create(request, &directory, name,
						   S_IFREG | (mode & ALLPERMS), info->flags, &file);
	int r = fd < 0 ? fd : entry_describe(parent, name, &file, &entry);

	if (r == 0)
		r = hand_out(entry.ino, &file, fcvm_take_fd(&fd), info);
	if (r >= 0) {
		fuse_reply_create(request, &entry, info);
		return;
	}
	nodes_forget(entry.ino, 1);
	reply_result(request, r);
}

static void on_flush(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *info)
{
	lockers_drop(node, info->lock_owner);
	reply_result(request, 0);
}

static void on_release(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *info)
{
	(void)node;
	locks_drop_handle(info->fh, info->flock_release);
	handles_remove(info->fh);
	reply_result(request, 0);
}

static void on_read(fuse_req_t request, fuse_ino_t node, size_t size, off_t offset,
		    struct fuse_file_info *info)
{
	static _Thread_local struct fcvm_buffer room;
	uint8_t *bytes = fcvm_buffer_reserve(&room, size + 1);
	AUTO_HANDLE(handle, info->fh);

	(void)node;
	ssize_t count = handle_check(handle)
				?: bytes ? ring_read(handle->fd, bytes, size, offset)
					 : -ENOMEM;

	if (count < 0)
		reply_result(request, (int)count);
	else
		fuse_reply_buf(request, (const char *)bytes, (size_t)count);
}

static void reply_count(fuse_req_t request, ssize_t count)
{
	if (count < 0)
		reply_result(request, (int)count);
	else
		fuse_reply_write(request, (size_t)count);
}

static int prepare_write(const struct handle *handle, bool appends)
{
	const struct fuse_write_in *raw = current_body();
	struct file file = { handle->fd };

	if (raw->write_flags & FUSE_WRITE_CACHE)
		nodes_note_mapped(handle->node);
	/* The kernel sees to this itself for all writes but those that bypass its cache. */
	if (appends)
		xattrs_drop_capabilities(handle->fd);
	if (!(raw->write_flags & FUSE_WRITE_KILL_SUIDGID))
		return 0;
	return file_examine(&file) ?: identity_drop_privileges(&file);
}

static void on_write(fuse_req_t request, fuse_ino_t node, const char *bytes, size_t size,
		     off_t offset, struct fuse_file_info *info)
{
	/* The client's idea of where the file ends may be out of date. */
	bool appends = (info->flags & O_APPEND) && !info->writepage && !export.is_delegated;
	AUTO_HANDLE(handle, info->fh);

	(void)node;
	int r = handle_check(handle) ?: prepare_write(handle, appends);

	reply_count(request, r ?: ring_write(handle->fd, bytes, size, offset, appends));
}

static void on_fsync(fuse_req_t request, fuse_ino_t node, int is_for_data,
		     struct fuse_file_info *info)
{
	AUTO_HANDLE(handle, info->fh);

	(void)node;
	reply_result(request, handle_check(handle) ?: ring_sync(handle->fd, is_for_data));
}

static void on_fallocate(fuse_req_t request, fuse_ino_t node, int mode, off_t offset, off_t size,
			 struct fuse_file_info *info)
{
	AUTO_HANDLE(handle, info->fh);

	(void)node;
	int r = handle_check(handle);

	reply_result(request,
		     r == 0 && fallocate(handle->fd, mode, offset, size) < 0 ? fcvm_errno() : r);
}

static void on_lseek(fuse_req_t request, fuse_ino_t node, off_t offset, int whence,
		     struct fuse_file_info *info)
{
	AUTO_HANDLE(handle, info->fh);

	(void)node;
	int r = handle_check(handle);
	off_t found = r < 0 ? -1 : lseek(handle->fd, offset, whence);

	if (found < 0)
		reply_result(request, r ?: fcvm_errno());
	else
		fuse_reply_lseek(request, found);
}

static void on_copy_file_range(fuse_req_t request, fuse_ino_t from_node, off_t from_offset,
			       struct fuse_file_info *from_info, fuse_ino_t to_node,
			       off_t to_offset, struct fuse_file_info *to_info, size_t size,
			       int flags)
{
	AUTO_HANDLE(from, from_info->fh);
	AUTO_HANDLE(to, to_info->fh);

	(void)from_node, (void)to_node;
	int r = handle_check(from) ?: handle_check(to);
	ssize_t count = r < 0 ? -1
			      : copy_file_range(from->fd, &from_offset, to->fd, &to_offset,
						MIN(size, MAX_COPY_SIZE), (unsigned)flags);

	reply_count(request, count < 0 ? r ?: fcvm_errno() : count);
}

void add_file_operations(struct fuse_lowlevel_ops *operations)
{
	operations->open = on_open;
	operations->create = on_create;
	operations->flush = on_flush;
	operations->release = operations->releasedir = on_release;
	operations->read = on_read;
	operations->write = on_write;
	operations->fsync = on_fsync;
	operations->fallocate = on_fallocate;
	operations->lseek = on_lseek;
	operations->copy_file_range = on_copy_file_range;
}
