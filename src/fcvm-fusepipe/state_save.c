#include <fcntl.h>

#include "core/frame.h"
#include "core/io.h"
#include "disk/sparse.h"
#include "export.h"
#include "fingerprint.h"
#include "held_locks.h"
#include "identity.h"
#include "lockers.h"
#include "nodes.h"
#include "session.h"
#include "stamps.h"
#include "state.h"
#include "state_format.h"

/* Frees `fields`. */
static int put(int fd, enum state_frame type, uint64_t id, struct fcvm_buffer *fields)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { .failed = fields->failed };

	fcvm_frame_append(&bytes, &(struct fcvm_frame){ (uint8_t)type, 0, (uint32_t)id,
							fcvm_bytes_of(fields) });
	fcvm_buffer_free(fields);
	return bytes.failed ? -ENOMEM : fcvm_write_all(fd, bytes.data, bytes.length);
}

static int save_session(int fd)
{
	struct fcvm_buffer fields = { 0 };

	fcvm_put_number(&fields, STATE_VERSION, STATE_FORMAT);
	fcvm_put_bytes(&fields, STATE_GREETING, session_greeting()->data,
		       session_greeting()->length);
	fcvm_put_number(&fields, STATE_IS_DELEGATED, export.is_delegated);
	fcvm_put_number(&fields, STATE_DROPS_PRIVILEGES, export.drops_privileges);
	return put(fd, STATE_SESSION, 0, &fields);
}

static int save_contents(void *fd, const uint8_t *bytes, size_t size, uint64_t offset)
{
	struct fcvm_buffer fields = { 0 };

	fcvm_put_number(&fields, STATE_OFFSET, offset);
	fcvm_put_bytes(&fields, STATE_BYTES, bytes, size);
	return put(*(const int *)fd, STATE_CONTENTS, 0, &fields);
}

/* A file that the host has moved out of the volume cannot be opened again. */
static int borrow_descriptor(uint64_t node)
{
	for (uint64_t id = handles_highest(); id > 0; id--) {
		AUTO_HANDLE(handle, id);

		if (handle && handle->node == node && (handle->flags & O_ACCMODE) != O_WRONLY)
			return handle->fd;
	}
	return -1;
}

static int save_orphan(int fd, const struct node *node)
{
	struct fcvm_buffer fields = { 0 };
	AUTO_FILE(file);
	FCVM_AUTO_CLOSE int opened = nodes_open(node->id, &file) ?: file_reopen(&file, O_RDONLY);

	if (opened < 0 && opened != -EACCES)
		return opened;
	/* If there is none, nobody can read it any more. */
	int source = opened < 0 ? borrow_descriptor(node->id) : opened;
	const struct stat shown = identity_show(&file);

	fcvm_put_number(&fields, STATE_MODE, shown.st_mode);
	fcvm_put_number(&fields, STATE_UID, shown.st_uid);
	fcvm_put_number(&fields, STATE_GID, shown.st_gid);
	fcvm_put_number(&fields, STATE_SIZE, (uint64_t)shown.st_size);
	int r = put(fd, STATE_ORPHAN, node->id, &fields);

	return r < 0 || source < 0 ? r : fcvm_for_each_chunk(source, save_contents, &fd);
}

/* The host too may have removed or replaced it. */
static bool is_orphan(const struct node *node)
{
	AUTO_FILE(file);

	return node->handles > 0 && node->pin >= 0 && S_ISREG(node->key.type) &&
	       (nodes_open_by_path(node, &file) < 0 ||
		inode_key_compare(&file.key, &node->key) != 0);
}

static int save_node(int fd, const struct node *node)
{
	struct fcvm_buffer fields = { 0 };
	bool needs_contents = is_orphan(node);

	if (node->parent && !needs_contents) {
		fcvm_put_number(&fields, STATE_PARENT, node->parent->id);
		fcvm_put_text(&fields, STATE_NAME, node->name);
	}
	fcvm_put_number(&fields, STATE_GENERATION, node->generation);
	fcvm_put_number(&fields, STATE_LOOKUPS, node->lookups);
	fcvm_put_number(&fields, STATE_MODE, node->key.type);
	if (node->is_anchor)
		fcvm_put_number(&fields, STATE_IS_ANCHOR, true);
	int r = put(fd, STATE_NODE, node->id, &fields);

	return r == 0 && needs_contents ? save_orphan(fd, node) : r;
}

static int save_nodes(int fd)
{
	FCVM_AUTO_FREE bool *is_saved = calloc(nodes_highest() + 1, sizeof(*is_saved));
	FCVM_AUTO_BUFFER struct fcvm_buffer lineage = { 0 };
	int r = 0;

	if (!is_saved)
		return -ENOMEM;
	is_saved[FUSE_ROOT_ID] = true;
	for (uint64_t id = FUSE_ROOT_ID; id <= nodes_highest() && r == 0; id++) {
		for (const struct node *node = nodes_get(id); node && !is_saved[node->id];
		     node = node->parent) {
			fcvm_buffer_append(&lineage, &node->id, sizeof(node->id));
			is_saved[node->id] = true;
		}
		while (lineage.length > 0 && r == 0) {
			lineage.length -= sizeof(id);
			r = save_node(fd, nodes_get(fcvm_load_le(lineage.data + lineage.length,
								 sizeof(id))));
		}
	}
	return lineage.failed ? -ENOMEM : r;
}

/* Many handles may have one file open, so `prints` keeps each node's. */
static int describe_file(const struct handle *handle, struct fingerprint *prints,
			 struct fcvm_buffer *fields)
{
	struct fingerprint *print = &prints[handle->node];
	struct file file = { handle->fd };

	if (handle->fd < 0 || (handle->flags & O_DIRECTORY))
		return 0;
	fcvm_put_number(fields, STATE_CLIENT_FLAGS, (unsigned)handle->client_flags);
	if ((handle->client_flags & O_ACCMODE) == O_WRONLY)
		return 0;
	int r = print->number != 0 ? 0 : file_examine(&file) ?: fingerprint_take(&file, print);

	fingerprint_put(print, fields);
	return r;
}

static int save_listing(int fd, const struct handle *handle)
{
	FCVM_CLEANUP(old_listing_free) struct old_listing fresh = { 0 };
	const struct old_listing *listing =
		handle->old_listing.is_in_use ? &handle->old_listing : &fresh;
	int r = listing == &fresh ? old_listing_read(&fresh, handle->fd) : 0;

	for (size_t i = 0; i < listing->names.count && r == 0; i++) {
		struct fcvm_buffer fields = { 0 };

		fcvm_put_text(&fields, STATE_NAME, listing->names.items[i]);
		fcvm_put_number(&fields, STATE_OFFSET,
				(uint64_t)old_listing_position_after(listing, i));
		r = put(fd, STATE_LISTED, handle->id, &fields);
	}
	return r;
}

struct holder {
	int state_fd;
	const struct handle *handle;
	const struct fingerprint *prints;
	const struct locker *locker; /* NULL for flock(2) */
};

static int save_lock(const struct flock *held, void *context)
{
	const struct holder *holder = context;
	struct fcvm_buffer fields = { 0 };
	struct flock range = *held;

	lockers_move_back(&range);
	fcvm_put_number(&fields, STATE_IS_EXCLUSIVE, range.l_type == F_WRLCK);
	if (holder->locker) {
		fcvm_put_number(&fields, STATE_LOCKER, holder->locker->id);
		fcvm_put_number(&fields, STATE_PID, (uint64_t)holder->locker->pid);
		fcvm_put_number(&fields, STATE_OFFSET, (uint64_t)range.l_start);
		fcvm_put_number(&fields, STATE_SIZE, (uint64_t)range.l_len);
	}
	if ((holder->handle->client_flags & O_ACCMODE) != O_WRONLY)
		fingerprint_put(&holder->prints[holder->handle->node], &fields);
	return put(holder->state_fd, STATE_LOCK, holder->handle->id, &fields);
}

static int save_handle(int fd, const struct handle *handle, struct fingerprint *prints,
		       bool is_for_copy)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_put_number(&fields, STATE_NODE_ID, handle->node);
	fcvm_put_number(&fields, STATE_FLAGS, (uint64_t)handle->flags);
	int r = describe_file(handle, prints, &fields)
			?: put(fd, STATE_HANDLE, handle->id, &fields);

	if (r == 0 && (handle->old_listing.is_in_use || (is_for_copy && handle->is_being_listed)))
		r = save_listing(fd, handle);
	if (r == 0 && handle->has_tried_flock)
		r = held_locks_walk(handle->fd, save_lock, &(struct holder){ fd, handle, prints });
	return r;
}

static int save_handles(int fd, bool is_for_copy)
{
	FCVM_AUTO_FREE struct fingerprint *prints = calloc(nodes_highest() + 1, sizeof(*prints));
	int r = prints ? 0 : -ENOMEM;

	for (uint64_t id = 1; id <= handles_highest() && r == 0; id++) {
		AUTO_HANDLE(handle, id);

		r = handle ? save_handle(fd, handle, prints, is_for_copy) : 0;
	}
	for (const struct locker *each = lockers_first(); each && r == 0; each = each->next) {
		AUTO_HANDLE(handle, each->handle);

		if (handle)
			r = held_locks_walk(each->fd, save_lock,
					    &(struct holder){ fd, handle, prints, each });
	}
	return r;
}

int state_save(int fd, uint64_t flags, struct fcvm_error *err)
{
	int r = save_session(fd) ?: flags & FCVM_SAVE_STAMPS ? stamps_save(fd) : 0;
	if (r == -EAGAIN)
		return fcvm_fail(err, r, "files changed as they were read, or too many were read");
	if (r == 0)
		r = save_nodes(fd) ?: save_handles(fd, flags & FCVM_SAVE_FOR_COPY);
	if (r == 0)
		r = put(fd, STATE_END, 0, &(struct fcvm_buffer){ 0 });
	return r < 0 ? fcvm_fail_code(err, r, "save its open files") : 0;
}
