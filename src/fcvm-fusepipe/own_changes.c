#include "own_changes.h"

#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>

#include "nodes.h"
#include "watches.h"

static struct own_change *first;

static void set_entry(struct own_change *change, size_t index, uint64_t directory, const char *name)
{
	change->entries[index].directory = directory;
	change->entries[index].name = name;
}

static size_t name_offset(uint32_t opcode)
{
	switch (opcode) {
	case FUSE_CREATE:
		return sizeof(struct fuse_create_in);
	case FUSE_MKNOD:
		return sizeof(struct fuse_mknod_in);
	case FUSE_MKDIR:
		return sizeof(struct fuse_mkdir_in);
	case FUSE_LINK:
		return sizeof(struct fuse_link_in);
	case FUSE_RENAME:
		return sizeof(struct fuse_rename_in);
	case FUSE_RENAME2:
		return sizeof(struct fuse_rename2_in);
	default:
		return 0;
	}
}

bool own_change_describe(const struct fcvm_fuse_request *request, struct own_change *ret)
{
	const void *body = request + 1;
	const char *name = (const char *)body + name_offset(request->opcode);

	*ret = (struct own_change){ .node = request->node };
	switch (request->opcode) {
	case FUSE_LINK:
	case FUSE_CREATE:
	case FUSE_MKNOD:
	case FUSE_MKDIR:
	case FUSE_SYMLINK:
		ret->events = IN_CREATE | OF_CONTENTS;
		ret->node = request->opcode == FUSE_LINK
				    ? ((const struct fuse_link_in *)body)->oldnodeid
				    : 0;
		set_entry(ret, 0, request->node, name);
		break;
	case FUSE_UNLINK:
	case FUSE_RMDIR:
		ret->events = IN_DELETE | IN_ATTRIB;
		ret->node = nodes_find(request->node, name);
		set_entry(ret, 0, request->node, name);
		break;
	case FUSE_RENAME:
	case FUSE_RENAME2:
		ret->events = IN_MOVE | IN_ATTRIB;
		set_entry(ret, 0, request->node, name);
		set_entry(ret, 1, ((const struct fuse_rename_in *)body)->newdir,
			  name + strlen(name) + 1);
		ret->node = nodes_find(ret->entries[1].directory, ret->entries[1].name);
		break;
	case FUSE_COPY_FILE_RANGE:
		ret->node = ((const struct fuse_copy_file_range_in *)body)->nodeid_out;
		ret->events = IN_MODIFY;
		break;
	case FUSE_WRITE:
	case FUSE_FALLOCATE:
		ret->events = IN_MODIFY;
		break;
	case FUSE_SETATTR:
		ret->events = IN_MODIFY | IN_ATTRIB;
		break;
	case FUSE_SETXATTR:
	case FUSE_REMOVEXATTR:
		ret->events = IN_ATTRIB;
		break;
	case FUSE_RELEASE:
		if (((const struct fuse_release_in *)body)->flags & O_ACCMODE)
			ret->events = IN_CLOSE_WRITE;
		break;
	case FUSE_FLUSH:
		ret->events = IN_CLOSE_WRITE;
		break;
	default:
		break;
	}
	return ret->events != 0;
}

void own_changes_add(struct own_change *change)
{
	change->next = first;
	first = change;
}

void own_changes_remove(const struct own_change *change)
{
	struct own_change **slot = &first;

	while (*slot != change)
		slot = &(*slot)->next;
	*slot = change->next;
}

static bool names(const struct own_change *change, uint64_t directory, const char *name)
{
	for (size_t i = 0; name && i < FCVM_COUNT(change->entries); i++)
		if (change->entries[i].name && change->entries[i].directory == directory &&
		    strcmp(change->entries[i].name, name) == 0)
			return true;
	return false;
}

bool own_changes_explain(uint32_t event, uint64_t node, uint64_t directory, const char *name)
{
	for (const struct own_change *change = first; change; change = change->next)
		if ((change->events & event) &&
		    ((node != 0 && node == change->node && (event & OF_CONTENTS)) ||
		     names(change, directory, name)))
			return true;
	return false;
}
