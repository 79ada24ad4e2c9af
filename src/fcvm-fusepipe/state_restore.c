/* A state may come from another machine, so it is trusted no more than a client. */
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/mman.h>

#include "changes.h"
#include "check.h"
#include "core/frame.h"
#include "core/io.h"
#include "export.h"
#include "fingerprint.h"
#include "identity.h"
#include "lockers.h"
#include "nodes.h"
#include "polling.h"
#include "session.h"
#include "stamps.h"
#include "state.h"
#include "state_format.h"
#include "stream.h"

/* A failure that sets no message is described at the end, by its code. */
static int refuse(uint64_t node, int code, const char *why, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *path = nodes_path(node);

	return fcvm_fail(err, code, "%.200s %s", path ?: "the file", why);
}

static int restore_session(struct fcvm_bytes fields)
{
	struct fcvm_bytes greeting = fcvm_get_bytes(fields, STATE_GREETING);

	if (fcvm_get_number(fields, STATE_VERSION, 0) > STATE_FORMAT)
		return -ENOTSUP;
	/* The client's kernel has settled on these. */
	export.is_delegated = fcvm_get_number(fields, STATE_IS_DELEGATED, 0);
	export.drops_privileges = fcvm_get_number(fields, STATE_DROPS_PRIVILEGES, 0);
	return session_resume(greeting.data, greeting.length);
}

static int restore_node(uint32_t id, struct fcvm_bytes fields)
{
	const struct node model = {
		.id = id,
		.generation = fcvm_get_number(fields, STATE_GENERATION, 0),
		.key.type = (mode_t)fcvm_get_number(fields, STATE_MODE, 0),
		.lookups = fcvm_get_number(fields, STATE_LOOKUPS, 0),
		.is_anchor = fcvm_get_number(fields, STATE_IS_ANCHOR, 0),
	};
	uint64_t parent = fcvm_get_number(fields, STATE_PARENT, 0);
	char name[PATH_MAX];

	fcvm_get_text(fields, STATE_NAME, name, sizeof(name));
	return parent != 0 && !check_name(name) ? -EBADMSG : nodes_restore(&model, parent, name);
}

/* On the volume if that can be, so that it takes the kind of room that it did. */
static int make_temporary_file(void)
{
	int fd = export.is_read_only ? -1
				     : openat(nodes_get(FUSE_ROOT_ID)->pin, ".",
					      O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	return fd >= 0 ? fd : memfd_create("orphan", MFD_CLOEXEC);
}

static int restore_orphan(uint32_t id, struct fcvm_bytes fields, struct file *orphan)
{
	const struct stat wanted = {
		.st_mode = S_IFREG | (fcvm_get_number(fields, STATE_MODE, 0) & ACCESSPERMS),
		.st_uid = (uid_t)fcvm_get_number(fields, STATE_UID, 0),
		.st_gid = (gid_t)fcvm_get_number(fields, STATE_GID, 0),
	};

	int r = file_adopt(orphan, make_temporary_file());
	if (r < 0)
		return r;
	if (ftruncate(orphan->fd, (off_t)fcvm_get_number(fields, STATE_SIZE, 0)) < 0)
		return fcvm_errno();
	return identity_set(orphan, &wanted) ?: nodes_rebind(id, orphan);
}

/* A copy, and a file that had lost its name, were made from what the snapshot holds. */
static int match_contents(const struct handle *handle, struct fcvm_bytes fields, enum leeway leeway)
{
	const struct node *node = nodes_get(handle->node);
	struct file file = { handle->fd };
	struct fingerprint print;

	if (!fingerprint_get(fields, &print) || export.is_copy ||
	    (!node->parent && node->id != FUSE_ROOT_ID))
		return 0;
	return file_examine(&file) ?: fingerprint_match(&print, &file, leeway);
}

/*
 * A process that has read part of a file must not go on with other bytes. One that writes to it too
 * has been told to share it, and so to see others' edits.
 */
static int check_file(const struct handle *handle, struct fcvm_bytes fields, struct fcvm_error *err)
{
	enum leeway leeway = handle->client_flags & OPENED_TO_RUN      ? LEEWAY_NONE
			     : (handle->flags & O_ACCMODE) == O_RDONLY ? LEEWAY_APPENDS
								       : LEEWAY_EDITS;

	if (handle->fd == -ESTALE || handle->fd == -ENOENT)
		return refuse(handle->node, -ESTALE, "was open, and is not there now", err);
	if (handle->fd < 0)
		return refuse(handle->node, handle->fd, "was open, and cannot be opened again",
			      err);
	int r = match_contents(handle, fields, leeway);

	return r == -ESTALE ? refuse(handle->node, r, "was open, and has other contents now", err)
			    : r;
}

/*
 * Format 1 says nothing of the files, and no format of directories. One of those that is gone stays
 * as a number, so that requests on it fail and its release works.
 */
static int restore_handle(uint64_t id, struct fcvm_bytes fields, struct fcvm_error *err)
{
	int flags =
		(int)fcvm_get_number(fields, STATE_FLAGS, 0) & (O_ACCMODE | O_SYNC | O_DIRECTORY);
	struct handle handle = {
		id,
		fcvm_get_number(fields, STATE_NODE_ID, 0),
		.flags = export.is_read_only ? flags & ~O_ACCMODE : flags,
		.client_flags = (int)fcvm_get_number(fields, STATE_CLIENT_FLAGS, (unsigned)flags),
		.known_size = (off_t)fcvm_get_number(fields, STATE_FILE_SIZE, 0),
	};
	AUTO_FILE(file);

	if (id == 0 || !nodes_get(handle.node))
		return -EBADMSG;
	handle.fd = nodes_open(handle.node, &file) ?: file_reopen(&file, handle.flags);
	int r = handles_add(&handle, handle.fd < 0 ? NULL : &file);

	return r == 0 && fcvm_get_bytes(fields, STATE_CLIENT_FLAGS).data
		       ? check_file(&handle, fields, err)
		       : r;
}

static int restore_listed(uint64_t id, struct fcvm_bytes fields)
{
	AUTO_HANDLE(handle, id);
	char name[NAME_MAX + 1];

	fcvm_get_text(fields, STATE_NAME, name, sizeof(name));
	if (!handle)
		return -EBADMSG;
	return old_listing_add(&handle->old_listing, name,
			       (int64_t)fcvm_get_number(fields, STATE_OFFSET, 0));
}

static int take_range(const struct handle *handle, bool is_exclusive, struct fcvm_bytes fields)
{
	struct flock range = {
		is_exclusive ? F_WRLCK : F_RDLCK,
		SEEK_SET,
		(off_t)fcvm_get_number(fields, STATE_OFFSET, 0),
		(off_t)fcvm_get_number(fields, STATE_SIZE, 0),
		(pid_t)fcvm_get_number(fields, STATE_PID, 0),
	};
	struct locker *locker = NULL;
	FCVM_AUTO_CLOSE int fd =
		lockers_join(handle, fcvm_get_number(fields, STATE_LOCKER, 0), &range, &locker);

	if (locker)
		lockers_leave(locker);
	return fd < 0 ? fd : fcntl(fd, F_OFD_SETLK, &range) < 0 ? fcvm_errno() : 0;
}

static int take_whole(struct handle *handle, bool is_exclusive)
{
	handle->has_tried_flock = true;
	return flock(handle->fd, (is_exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) < 0 ? fcvm_errno()
										   : 0;
}

static int restore_lock(uint64_t id, struct fcvm_bytes fields, struct fcvm_error *err)
{
	bool is_exclusive = fcvm_get_number(fields, STATE_IS_EXCLUSIVE, 0);
	AUTO_HANDLE(handle, id);

	if (handle_check(handle) < 0)
		return -EBADMSG;
	int r = fcvm_get_bytes(fields, STATE_LOCKER).data ? take_range(handle, is_exclusive, fields)
							  : take_whole(handle, is_exclusive);
	/* Its holder takes it that nobody else has written meanwhile. */
	r = r ?: match_contents(handle, fields, LEEWAY_NONE);
	if (r == 0)
		return 0;
	return refuse(handle->node, r,
		      r == -ESTALE   ? "was locked, and has changed since"
		      : r == -EAGAIN ? "was locked, and another has the lock now"
				     : "was locked, and cannot be locked again",
		      err);
}

static int restore_frame(const struct fcvm_frame *frame, struct file *orphan,
			 struct fcvm_error *err)
{
	struct fcvm_bytes fields = frame->payload, contents = fcvm_get_bytes(fields, STATE_BYTES);

	if ((frame->type == STATE_SESSION) != (session_greeting()->length == 0))
		return -EBADMSG;
	switch (frame->type) {
	case STATE_SESSION:
		return restore_session(fields);
	case STATE_STAMP:
		return stamps_check(nodes_get(FUSE_ROOT_ID)->pin, fields, err);
	case STATE_NODE:
		return restore_node(frame->channel, fields);
	case STATE_ORPHAN:
		return restore_orphan(frame->channel, fields, orphan);
	case STATE_CONTENTS:
		return fcvm_pwrite_all(orphan->fd, contents.data, contents.length,
				       fcvm_get_number(fields, STATE_OFFSET, 0));
	case STATE_HANDLE:
		return restore_handle(frame->channel, fields, err);
	case STATE_LISTED:
		return restore_listed(frame->channel, fields);
	case STATE_LOCK:
		return restore_lock(frame->channel, fields, err);
	default:
		return frame->type == STATE_END ? 0 : -EBADMSG;
	}
}

static int restore_frames(int fd, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer input = { 0 };
	struct fcvm_frame frame;
	AUTO_FILE(orphan);

	for (;;) {
		ssize_t size = fcvm_frame_parse(fcvm_bytes_of(&input), &frame);

		if (size < 0 || (size == 0 && fcvm_buffer_read(&input, fd, 64 * FCVM_KIB) <= 0))
			return -EBADMSG;
		int r = size == 0 ? 0 : restore_frame(&frame, &orphan, err);
		if (r < 0 || (size > 0 && frame.type == STATE_END))
			return r;
		fcvm_buffer_consume(&input, (size_t)size);
	}
}

int state_restore(int fd, struct fcvm_error *err)
{
	err->message[0] = '\0';
	int r = restore_frames(fd, err);

	if (r == 0 || err->message[0])
		return r;
	if (r == -ENOTSUP)
		return fcvm_fail(err, r, "its saved state is of a later format; upgrade fcvm");
	if (r == -EBADMSG || r == -ESTALE || r == -EBADF)
		return fcvm_fail(err, -EBADMSG, "its saved state is damaged");
	return fcvm_fail_code(err, r, "restore its open files");
}

void state_announce(void)
{
	changes_resume();
	for (struct fcvm_fuse_refresh each = { FUSE_ROOT_ID }; each.node <= nodes_highest();
	     each.node++)
		if (nodes_get(each.node))
			stream_send(0, FCVM_FUSE_REFRESH, &each, sizeof(each));
	polling_announce_sizes();
	stream_send(0, FCVM_FUSE_RESUMED, NULL, 0);
}
