#include <fcntl.h>

#include "core/frame.h"
#include "core/io.h"
#include "disk/sparse.h"
#include "export.h"
#include "handles.h"
#include "identity.h"
#include "nodes.h"
#include "session.h"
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

static int save_orphan(int fd, const struct node *node)
{
	struct fcvm_buffer fields = { 0 };
	AUTO_FILE(file);
	FCVM_AUTO_CLOSE int source = nodes_open(node->id, &file) ?: file_reopen(&file, O_RDONLY);

	if (source < 0)
		return source;
	const struct stat shown = identity_show(&file);

	fcvm_put_number(&fields, STATE_MODE, shown.st_mode);
	fcvm_put_number(&fields, STATE_UID, shown.st_uid);
	fcvm_put_number(&fields, STATE_GID, shown.st_gid);
	fcvm_put_number(&fields, STATE_SIZE, (uint64_t)shown.st_size);
	return put(fd, STATE_ORPHAN, node->id, &fields)
		       ?: fcvm_for_each_chunk(source, save_contents, &fd);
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

static int save_handles(int fd)
{
	int r = 0;

	for (uint64_t id = 1; id <= handles_highest() && r == 0; id++) {
		struct fcvm_buffer fields = { 0 };
		AUTO_HANDLE(handle, id);

		if (!handle)
			continue;
		fcvm_put_number(&fields, STATE_NODE_ID, handle->node);
		fcvm_put_number(&fields, STATE_FLAGS, (uint64_t)handle->flags);
		r = put(fd, STATE_HANDLE, id, &fields);
	}
	return r;
}

int state_save(int fd, struct fcvm_error *err)
{
	int r = save_session(fd) ?: save_nodes(fd);

	if (r == 0)
		r = save_handles(fd) ?: put(fd, STATE_END, 0, &(struct fcvm_buffer){ 0 });
	return r < 0 ? fcvm_fail_code(err, r, "save its open files") : 0;
}
