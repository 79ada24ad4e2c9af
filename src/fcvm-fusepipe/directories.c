/* Requests that list directories. */
#include <fcntl.h>

#include "catalog.h"
#include "check.h"
#include "core/buffer.h"
#include "core/error.h"
#include "expiry.h"
#include "export.h"
#include "handles.h"
#include "identity.h"
#include "leases.h"
#include "nodes.h"
#include "numbers.h"
#include "operations.h"
#include "ring.h"

struct listing {
	fuse_req_t request;
	fuse_ino_t node;
	int dirfd;
	bool has_attributes;
	char *answer;
	size_t used, size;
};

static void on_opendir(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *info)
{
	const int flags = O_RDONLY | O_DIRECTORY;
	AUTO_FILE(directory);

	/* Its kernel then opens directories by itself, and keeps their listings. */
	if (export.is_cached) {
		reply_result(request, -ENOSYS);
		return;
	}
	int fd = nodes_open(node, &directory) ?: file_reopen(&directory, flags);
	struct handle handle = { 0, node, fd, flags, flags };
	int r = fd < 0 ? fd : handles_add(&handle, &directory);

	info->fh = handle.id;
	if (r < 0)
		reply_result(request, r);
	else
		fuse_reply_open(request, info);
}

/* A regular file may stand in for a device, and a number may be of another file system. */
static void describe(const struct listing *listing, const char *name,
		     struct fuse_entry_param *entry)
{
	AUTO_FILE(file);

	if (!check_name(name))
		return;
	if (listing->has_attributes)
		entry_look_up(listing->node, listing->dirfd, name, entry);
	else if (file_open_entry(listing->dirfd, name, &file) == 0)
		entry->attr = identity_show(&file);
}

/* False if it does not fit. */
static bool add(struct listing *listing, const char *name, const struct stat *known, off_t next)
{
	struct fuse_entry_param entry = { .attr = *known };
	char *end = listing->answer + listing->used;
	size_t size = listing->has_attributes
			      ? fuse_add_direntry_plus(listing->request, NULL, 0, name, NULL, 0)
			      : fuse_add_direntry(listing->request, NULL, 0, name, NULL, 0);

	if (size > listing->size - listing->used)
		return false;
	describe(listing, name, &entry);
	if (listing->has_attributes)
		fuse_add_direntry_plus(listing->request, end, size, name, &entry, next);
	else
		fuse_add_direntry(listing->request, end, size, name, &entry.attr, next);
	listing->used += size;
	return true;
}

/* An entry takes no less room in the answer than here, so one read is enough. */
static int list(struct listing *listing, int fd, off_t offset)
{
	FCVM_AUTO_FREE char *entries = malloc(listing->size + 1);

	if (!entries || !listing->answer)
		return -ENOMEM;
	ssize_t size =
		lseek(fd, offset, SEEK_SET) < 0 ? -1 : getdents64(fd, entries, listing->size);

	for (ssize_t at = 0; at < size;) {
		const struct dirent64 *found = (const void *)(entries + at);
		const struct stat known = { .st_ino = numbers_show(found->d_ino),
					    .st_mode = (mode_t)DTTOIF(found->d_type) };

		if (!add(listing, found->d_name, &known, found->d_off))
			break;
		at += found->d_reclen;
	}
	return size < 0 ? fcvm_errno() : 0;
}

static int list_from_old(struct listing *listing, struct old_listing *old, off_t offset)
{
	struct stat known;

	if (!listing->answer)
		return -ENOMEM;
	for (size_t i = old_listing_seek(old, offset); i < old->names.count; i++) {
		const char *name = old->names.items[i];

		if (fstatat(listing->dirfd, check_name(name) ? name : ".", &known,
			    AT_SYMLINK_NOFOLLOW) == 0 &&
		    !add(listing, name, &known, old_listing_position_after(old, i)))
			break;
	}
	return 0;
}

static int list_for(struct listing *listing, struct handle *handle, off_t offset)
{
	handle->is_being_listed = true;
	if (offset == 0)
		handle->old_listing.is_in_use = false;
	return handle->old_listing.is_in_use ? list_from_old(listing, &handle->old_listing, offset)
					     : list(listing, handle->fd, offset);
}

static bool add_from_catalog(void *listing, const char *name, const struct catalog_entry *entry)
{
	const struct stat known = { .st_ino = numbers_show(entry->number),
				    .st_mode = (mode_t)DTTOIF(entry->type) };

	return add(listing, name, &known, entry->position);
}

static int list_unopened(struct listing *listing, const struct file *directory, off_t offset)
{
	if (!listing->answer)
		return -ENOMEM;
	/* The client would keep it for as long as the directory's time stays the same. */
	if (lease_of_names(listing->node) != LONG_LEASE_S)
		expiry_add_listing_soon(listing->node);
	nodes_note_listed(listing->node);
	return catalog_walk(listing->node, directory, offset, add_from_catalog, listing);
}

static void on_readdir(fuse_req_t request, fuse_ino_t node, size_t size, off_t offset,
		       struct fuse_file_info *info)
{
	FCVM_AUTO_FREE char *answer = malloc(size + 1);
	AUTO_HANDLE(handle, info->fh);
	AUTO_FILE(directory);

	bool is_unopened = export.is_cached && info->fh == 0;
	int r = (is_unopened ? 0 : handle_check(handle)) ?: nodes_open(node, &directory);
	struct listing listing = {
		request, node, directory.fd, current_request->opcode == FUSE_READDIRPLUS,
		answer,	 0,    size,
	};

	if (r == 0)
		r = is_unopened ? list_unopened(&listing, &directory, offset)
				: list_for(&listing, handle, offset);
	if (r < 0)
		reply_result(request, r);
	else
		fuse_reply_buf(request, answer, listing.used);
}

static void on_fsyncdir(fuse_req_t request, fuse_ino_t node, int is_for_data,
			struct fuse_file_info *info)
{
	AUTO_HANDLE(handle, info->fh);
	AUTO_FILE(directory);

	if (info->fh != 0) {
		reply_result(request, handle_check(handle) ?: ring_sync(handle->fd, is_for_data));
		return;
	}
	FCVM_AUTO_CLOSE int fd =
		nodes_open(node, &directory) ?: file_reopen(&directory, O_RDONLY | O_DIRECTORY);

	reply_result(request, fd < 0 ? fd : ring_sync(fd, is_for_data));
}

void add_directory_operations(struct fuse_lowlevel_ops *operations)
{
	operations->opendir = on_opendir;
	operations->fsyncdir = on_fsyncdir;
	operations->readdir = operations->readdirplus = on_readdir;
}
