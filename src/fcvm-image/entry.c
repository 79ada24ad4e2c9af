#include "entry.h"

#include <string.h>
#include <sys/stat.h>

#include "bounds.h"
#include "core/frame.h"
#include "disk/ext4.h"
#include "disk/sparse.h"
#include "text/parse.h"

static int store_contents(struct layer_target *target, struct archive *archive,
			  const struct blob_reader *reader, uint64_t size, struct node *file,
			  struct fcvm_error *err)
{
	const void *bytes;
	size_t count;
	la_int64_t offset;
	int status;

	if (size > MAX_EXPANDED_SIZE - target->bytes_expanded)
		return fcvm_fail(err, -EFBIG, "the image expands past the limit of %d GiB",
				 (int)(MAX_EXPANDED_SIZE / FCVM_GIB));
	if (reader && blob_reader_check_room(reader, size, err) < 0)
		return -EFBIG;
	file->file.first_block = FCVM_EXT4_FIRST_FREE_BLOCK + target->blocks_taken;
	file->file.size = size;
	target->blocks_taken += node_block_count(file);
	target->bytes_expanded += size;

	while ((status = archive_read_data_block(archive, &bytes, &count, &offset)) == ARCHIVE_OK) {
		if (offset < 0 || (uint64_t)offset > size || count > size - (uint64_t)offset)
			return fcvm_fail(err, -EBADMSG, "it has data beyond its own size");
		int r = fcvm_write_sparse(target->disk, bytes, count,
					  file->file.first_block * FCVM_EXT4_BLOCK_SIZE +
						  (uint64_t)offset);
		if (r < 0)
			return fcvm_fail_code(err, r, "write to the store");
	}
	return status == ARCHIVE_EOF ? 0
				     : fcvm_fail(err, -ENODATA, "%s", archive_complaint(archive));
}

/*
 * Overlayfs would obey its own attributes, and labels belong to the machine that built the layer.
 */
static bool keeps_xattr(const char *name)
{
	static const char *const kept[] = { "user.", "trusted.", "security.", "system.posix_acl_" };

	if (fcvm_after_prefix(name, "trusted.overlay.") || strcmp(name, "security.selinux") == 0)
		return false;
	for (size_t i = 0; i < FCVM_COUNT(kept); i++)
		if (fcvm_after_prefix(name, kept[i]))
			return true;
	return false;
}

/* Last of all that describes a node, since the node then owns memory. */
static int copy_strings(struct layer_target *target, struct archive_entry *entry, struct node *node,
			struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer xattrs = { 0 };
	const char *link = S_ISLNK(node->mode) ? archive_entry_symlink(entry) ?: "" : NULL;
	const char *name;
	const void *value;
	size_t size;

	archive_entry_xattr_reset(entry);
	while (archive_entry_xattr_next(entry, &name, &value, &size) == ARCHIVE_OK) {
		if (!keeps_xattr(name))
			continue;
		fcvm_put_bytes(&xattrs, 0, name, strlen(name) + 1);
		fcvm_put_bytes(&xattrs, 0, value, size);
	}
	if (link && (!*link || strlen(link) >= PATH_MAX))
		return fcvm_fail(err, -EINVAL, "a symbolic link needs a target of 1 to %d bytes",
				 PATH_MAX - 1);
	target->bytes_of_xattrs += xattrs.length + strlen(link ?: "");
	if (target->bytes_of_xattrs > MAX_XATTR_SIZE)
		return fcvm_fail(err, -EFBIG,
				 "the image's attributes and links pass the limit of %zu MiB",
				 MAX_XATTR_SIZE / FCVM_MIB);
	if (xattrs.failed || (link && !(node->target = strdup(link))))
		return fcvm_fail_memory(err);

	node->xattrs_size = (uint32_t)xattrs.length;
	node->xattrs = FCVM_TAKE(xattrs.storage);
	return 0;
}

int entry_add(struct layer_target *target, struct archive *archive,
	      const struct blob_reader *reader, const char *path, struct archive_entry *entry,
	      struct fcvm_error *err)
{
	uint64_t uid = (uint64_t)archive_entry_uid(entry), gid = (uint64_t)archive_entry_gid(entry);
	struct node node = {
		.mode = archive_entry_mode(entry),
		.uid = (uid_t)uid,
		.gid = (gid_t)gid,
		.mtime = { archive_entry_mtime(entry), archive_entry_mtime_nsec(entry) },
	};
	int r = 0;

	if (uid >= UINT32_MAX || gid >= UINT32_MAX)
		return fcvm_fail(err, -ERANGE, "its owner's id does not fit in 32 bits");
	if (S_ISREG(node.mode))
		r = store_contents(target, archive, reader, (uint64_t)archive_entry_size(entry),
				   &node, err);
	else if (S_ISCHR(node.mode) || S_ISBLK(node.mode))
		node.device = archive_entry_rdev(entry);
	else if (!S_ISDIR(node.mode) && !S_ISLNK(node.mode) && !S_ISFIFO(node.mode))
		return 0;
	if (S_ISLNK(node.mode))
		node.mode |= ACCESSPERMS;
	if (r == 0)
		r = copy_strings(target, entry, &node, err);
	return r < 0 ? r : tree_add(&target->tree, path, &node, err);
}
