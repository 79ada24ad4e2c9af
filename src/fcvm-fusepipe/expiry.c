#include "expiry.h"

#include <limits.h>
#include <string.h>

#include "core/lock.h"
#include "stream.h"

struct batch {
	struct fcvm_buffer notices; /* the kernel's, end to end */
	bool prunes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct batch unsent, recent, older;
static bool has_unsent;

/* A run of changes in one directory, or to one file, needs one notice of it. */
static uint64_t last_listing, last_attributes;

static void add(struct batch *batch, int code, const void *body, size_t size, const char *name)
{
	size_t name_size = name ? strlen(name) + 1 : 0;
	const struct fuse_out_header header = { (uint32_t)(sizeof(header) + size + name_size),
						code };

	has_unsent = true;
	if (!fcvm_buffer_reserve(&batch->notices, header.len)) {
		batch->prunes = true;
		return;
	}
	fcvm_buffer_append(&batch->notices, &header, sizeof(header));
	fcvm_buffer_append(&batch->notices, body, size);
	if (name)
		fcvm_buffer_append(&batch->notices, name, name_size);
}

static void add_node(uint64_t node, int64_t first_page, uint64_t *last)
{
	const struct fuse_notify_inval_inode_out body = { node, first_page };
	FCVM_LOCK(&lock);

	if (node != *last)
		add(&unsent, FUSE_NOTIFY_INVAL_INODE, &body, sizeof(body), NULL);
	*last = node;
}

void expiry_add_attributes(uint64_t node)
{
	add_node(node, -1, &last_attributes);
}

void expiry_add_listing(uint64_t directory)
{
	add_node(directory, 0, &last_listing);
}

void expiry_add_listing_soon(uint64_t directory)
{
	const struct fuse_notify_inval_inode_out body = { directory };
	FCVM_LOCK(&lock);

	add(&recent, FUSE_NOTIFY_INVAL_INODE, &body, sizeof(body), NULL);
}

void expiry_add_name(uint64_t directory, const char *name)
{
	const struct fuse_notify_inval_entry_out body = { directory, (uint32_t)strlen(name),
							  FUSE_EXPIRE_ONLY };
	FCVM_LOCK(&lock);

	if (body.namelen <= NAME_MAX)
		add(&unsent, FUSE_NOTIFY_INVAL_ENTRY, &body, sizeof(body), name);
}

void expiry_add_all_unused(void)
{
	FCVM_LOCK(&lock);

	unsent.prunes = true;
}

static void send_and_empty(struct batch *batch)
{
	struct fcvm_buffer *notices = &batch->notices;

	if (batch->prunes)
		stream_send(0, FCVM_FUSE_PRUNE, NULL, 0);
	while (notices->length > 0) {
		size_t size = 0;

		for (uint32_t next; size < notices->length; size += next) {
			memcpy(&next, notices->data + size, sizeof(next));
			if (size + next > FCVM_FUSE_MAX_TASK_BYTES)
				break;
		}
		stream_send(0, FCVM_FUSE_EXPIRED, notices->data, size);
		fcvm_buffer_consume(notices, size);
	}
	fcvm_buffer_free(notices);
	batch->prunes = false;
}

bool expiry_has_unsent(void)
{
	FCVM_LOCK(&lock);

	return has_unsent;
}

void expiry_send(bool may_cross_answers)
{
	FCVM_LOCK(&lock);

	if (may_cross_answers && unsent.notices.length > 0)
		fcvm_buffer_append(&recent.notices, unsent.notices.data, unsent.notices.length);
	recent.prunes |= may_cross_answers && unsent.prunes;
	send_and_empty(&unsent);
	last_listing = last_attributes = 0;
	has_unsent = false;
}

void expiry_repeat(void)
{
	FCVM_LOCK(&lock);

	send_and_empty(&older);
	older = recent;
	recent = (struct batch){ 0 };
}

bool expiry_awaits_repeat(void)
{
	FCVM_LOCK(&lock);

	return recent.notices.length > 0 || recent.prunes || older.notices.length > 0 ||
	       older.prunes;
}
