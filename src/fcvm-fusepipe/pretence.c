#include "pretence.h"

#include <string.h>
#include <sys/inotify.h>

#include "expiry.h"
#include "identity.h"
#include "nodes.h"
#include "operations.h"
#include "watches.h"

void pretence_expire(const struct pretence *pretence)
{
	if (!(pretence->events & OF_ENTRIES))
		return;
	for (size_t i = 0; i < FCVM_COUNT(pretence->entries); i++)
		if (pretence->entries[i].name)
			expiry_add_name(pretence->entries[i].directory, pretence->entries[i].name);
	expiry_send(false);
}

static bool can_open(uint64_t node)
{
	AUTO_FILE(file);

	return nodes_open(node, &file) == 0;
}

/* They are the true ones if there are any, since the client may have the file open. */
static struct fuse_attr describe(uint64_t node)
{
	AUTO_FILE(file);
	const struct stat shown =
		nodes_open(node, &file) == 0 ? identity_show(&file) : attributes_of_missing(node);

	return (struct fuse_attr){
		.ino = shown.st_ino,
		.size = (uint64_t)shown.st_size,
		.blocks = (uint64_t)shown.st_blocks,
		.atime = (uint64_t)shown.st_atim.tv_sec,
		.mtime = (uint64_t)shown.st_mtim.tv_sec,
		.ctime = (uint64_t)shown.st_ctim.tv_sec,
		.atimensec = (uint32_t)shown.st_atim.tv_nsec,
		.mtimensec = (uint32_t)shown.st_mtim.tv_nsec,
		.ctimensec = (uint32_t)shown.st_ctim.tv_nsec,
		.mode = shown.st_mode,
		.nlink = (uint32_t)MAX(shown.st_nlink, 1),
		.uid = shown.st_uid,
		.gid = shown.st_gid,
		.rdev = (uint32_t)shown.st_rdev,
		.blksize = (uint32_t)shown.st_blksize,
	};
}

static void give_entry(uint64_t id, struct pretended_answer *answer)
{
	struct node node;

	if (!nodes_retain(id) || !nodes_copy(id, &node)) {
		answer->result = -ENOENT;
		return;
	}
	answer->body.entry = (struct fuse_entry_out){ id, node.generation, .attr = describe(id) };
	answer->size = sizeof(answer->body.entry);
}

/* The directory of that name on the way to `node`, or 0. */
static uint64_t find_above(uint64_t node, uint64_t directory, const char *name)
{
	for (struct node_name above; nodes_name(node, &above); node = above.parent)
		if (above.parent == directory)
			return strcmp(above.text, name) == 0 ? node : 0;
	return 0;
}

static bool exists(uint64_t directory, const char *name)
{
	AUTO_FILE(parent);
	AUTO_FILE(file);

	return nodes_open(directory, &parent) == 0 && file_open_entry(parent.fd, name, &file) == 0;
}

static bool look_up(struct pretence *pretence, uint64_t directory, const char *name,
		    struct pretended_answer *answer)
{
	uint64_t removed = 0;

	for (size_t i = 0; i < FCVM_COUNT(pretence->entries); i++) {
		struct pretended_entry *entry = &pretence->entries[i];

		if (entry->name && entry->directory == directory &&
		    strcmp(entry->name, name) == 0) {
			entry->was_asked_for = true;
			give_entry(pretence->events & IN_CREATE ? 0 : entry->node, answer);
			return true;
		}
		removed = removed ?: find_above(entry->directory, directory, name);
	}
	/* The directories above it may have been removed since. */
	if (exists(directory, name))
		return false;
	give_entry(removed, answer);
	return true;
}

/* If the kernel did not ask, it has a later file of that name, and would take that for removed. */
static void change_entry(struct pretence *pretence, const struct fcvm_fuse_request *request,
			 struct pretended_answer *answer)
{
	const struct pretended_entry *first = &pretence->entries[0],
				     *second = &pretence->entries[1];

	if (request->node != first->directory || !first->was_asked_for ||
	    (second->name && !second->was_asked_for)) {
		answer->result = -EAGAIN;
		return;
	}
	pretence->is_over = true;
	if (pretence->events & IN_CREATE)
		give_entry(first->node, answer);
}

bool pretence_answer(struct pretence *pretence, const struct fcvm_fuse_request *request,
		     struct pretended_answer *ret)
{
	bool is_of_entries = pretence && !pretence->is_over && (pretence->events & OF_ENTRIES);

	*ret = (struct pretended_answer){ 0 };
	switch (request->opcode) {
	case FUSE_LOOKUP:
		return is_of_entries &&
		       look_up(pretence, request->node, (const char *)(request + 1), ret);
	case FUSE_GETXATTR:
		ret->result = -ENODATA;
		return !can_open(request->node);
	case FUSE_GETATTR:
	case FUSE_SETATTR:
		if (request->opcode == FUSE_GETATTR && can_open(request->node))
			return false;
		ret->body.attributes.attr = describe(request->node);
		ret->size = sizeof(ret->body.attributes);
		return true;
	case FUSE_OPEN:
		ret->body.open.open_flags = FOPEN_KEEP_CACHE | FOPEN_NOFLUSH;
		ret->size = sizeof(ret->body.open);
		return true;
	case FUSE_MKNOD:
	case FUSE_MKDIR:
	case FUSE_UNLINK:
	case FUSE_RMDIR:
	case FUSE_RENAME:
		if (is_of_entries)
			change_entry(pretence, request, ret);
		else
			ret->result = -EAGAIN;
		return true;
	case FUSE_INIT:
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_INTERRUPT:
	case FUSE_RELEASE:
		return false;
	default:
		ret->result = -EPERM;
		return true;
	}
}
