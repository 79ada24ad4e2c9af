/* A state may come from another machine, so it is trusted no more than a client. */
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>

#include "check.h"
#include "core/frame.h"
#include "core/io.h"
#include "export.h"
#include "handles.h"
#include "identity.h"
#include "nodes.h"
#include "session.h"
#include "state.h"
#include "state_format.h"
#include "stream.h"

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

/* One whose file is gone stays as a number, so that requests on it fail and its release works. */
static int restore_handle(uint64_t id, struct fcvm_bytes fields)
{
	uint64_t node = fcvm_get_number(fields, STATE_NODE_ID, 0);
	int flags =
		(int)fcvm_get_number(fields, STATE_FLAGS, 0) & (O_ACCMODE | O_SYNC | O_DIRECTORY);
	AUTO_FILE(file);

	if (id == 0)
		return -EBADMSG;
	if (export.is_read_only)
		flags &= ~O_ACCMODE;
	int fd = nodes_open(node, &file) ?: file_reopen(&file, flags);

	return handles_add(&id, node, fd < 0 ? NULL : &file, fd, flags);
}

static int restore_frame(const struct fcvm_frame *frame, struct file *orphan)
{
	struct fcvm_bytes fields = frame->payload, contents = fcvm_get_bytes(fields, STATE_BYTES);

	if ((frame->type == STATE_SESSION) != (session_greeting()->length == 0))
		return -EBADMSG;
	switch (frame->type) {
	case STATE_SESSION:
		return restore_session(fields);
	case STATE_NODE:
		return restore_node(frame->channel, fields);
	case STATE_ORPHAN:
		return restore_orphan(frame->channel, fields, orphan);
	case STATE_CONTENTS:
		return fcvm_pwrite_all(orphan->fd, contents.data, contents.length,
				       fcvm_get_number(fields, STATE_OFFSET, 0));
	case STATE_HANDLE:
		return restore_handle(frame->channel, fields);
	default:
		return frame->type == STATE_END ? 0 : -EBADMSG;
	}
}

static int restore_frames(int fd)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer input = { 0 };
	struct fcvm_frame frame;
	AUTO_FILE(orphan);

	for (;;) {
		ssize_t size = fcvm_frame_parse(fcvm_bytes_of(&input), &frame);

		if (size < 0 || (size == 0 && fcvm_buffer_read(&input, fd, 64 * FCVM_KIB) <= 0))
			return -EBADMSG;
		int r = size == 0 ? 0 : restore_frame(&frame, &orphan);
		if (r < 0 || (size > 0 && frame.type == STATE_END))
			return r;
		fcvm_buffer_consume(&input, (size_t)size);
	}
}

int state_restore(int fd, struct fcvm_error *err)
{
	int r = restore_frames(fd);

	if (r == -ENOTSUP)
		return fcvm_fail(err, r, "its saved state is of a later format; upgrade fcvm");
	if (r == -EBADMSG || r == -ESTALE || r == -EBADF)
		return fcvm_fail(err, -EBADMSG, "its saved state is damaged");
	if (r < 0)
		return fcvm_fail_code(err, r, "restore its open files");
	for (struct fcvm_fuse_refresh each = { FUSE_ROOT_ID }; each.node <= nodes_highest();
	     each.node++)
		if (nodes_get(each.node))
			stream_send(0, FCVM_FUSE_REFRESH, &each, sizeof(each));
	stream_send(0, FCVM_FUSE_RESUMED, NULL, 0);
	return 0;
}
