#include "layer.h"

#include <archive_entry.h>
#include <string.h>
#include <sys/stat.h>

#include "bounds.h"
#include "core/frame.h"
#include "disk/ext4.h"
#include "disk/sparse.h"
#include "text/parse.h"
#include "text/path.h"

#define WHITEOUT ".wh."
#define OPAQUE ".wh..wh..opq"
#define AUFS_METADATA ".wh..wh."

struct layer {
	struct layer_target *target;
	struct blob_reader reader;
	struct sha256_ctx plain_hash;
	struct archive *tar;

	/* A failure beneath the tar reader, which is the better one to report. */
	int read_failure;
	struct fcvm_error read_error;
};

static la_ssize_t read_plain(struct archive *tar, void *object, const void **ret_bytes)
{
	struct layer *layer = object;
	ssize_t count = blob_reader_next(&layer->reader, ret_bytes, &layer->read_error);

	(void)tar;
	if (count < 0)
		layer->read_failure = (int)count;
	if (count > 0)
		sha256_update(&layer->plain_hash, (size_t)count, *ret_bytes);
	return count;
}

static int tar_failure(const struct layer *layer, struct fcvm_error *err)
{
	if (layer->read_failure < 0)
		return fcvm_fail(err, -EBADMSG, "%s", layer->read_error.message);
	return fcvm_fail(err, -EBADMSG, "it is truncated or is not a tar archive (%s)",
			 archive_complaint(layer->tar));
}

static int store_contents(struct layer *layer, uint64_t size, struct node *file,
			  struct fcvm_error *err)
{
	struct layer_target *target = layer->target;
	const void *bytes;
	size_t count;
	la_int64_t offset;
	int status;

	if (size > MAX_EXPANDED_SIZE - target->bytes_expanded)
		return fcvm_fail(err, -EFBIG, "the image expands past the limit of %d GiB",
				 (int)(MAX_EXPANDED_SIZE / FCVM_GIB));
	if (blob_reader_check_room(&layer->reader, size, err) < 0)
		return -EFBIG;
	file->file.first_block = FCVM_EXT4_FIRST_FREE_BLOCK + target->blocks_taken;
	file->file.size = size;
	target->blocks_taken += node_block_count(file);
	target->bytes_expanded += size;

	while ((status = archive_read_data_block(layer->tar, &bytes, &count, &offset)) ==
	       ARCHIVE_OK) {
		if (offset < 0 || (uint64_t)offset > size || count > size - (uint64_t)offset)
			return fcvm_fail(err, -EBADMSG, "it has data beyond its own size");
		int r = fcvm_write_sparse(target->disk, bytes, count,
					  file->file.first_block * FCVM_EXT4_BLOCK_SIZE +
						  (uint64_t)offset);
		if (r < 0)
			return fcvm_fail_code(err, r, "write to the store");
	}
	return status == ARCHIVE_EOF ? 0 : tar_failure(layer, err);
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

static int add_node(struct layer *layer, const char *path, struct archive_entry *entry,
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
		r = store_contents(layer, (uint64_t)archive_entry_size(entry), &node, err);
	else if (S_ISCHR(node.mode) || S_ISBLK(node.mode))
		node.device = archive_entry_rdev(entry);
	else if (!S_ISDIR(node.mode) && !S_ISLNK(node.mode) && !S_ISFIFO(node.mode))
		return 0;
	if (S_ISLNK(node.mode))
		node.mode |= ACCESSPERMS;
	if (r == 0)
		r = copy_strings(layer->target, entry, &node, err);
	return r < 0 ? r : tree_add(&layer->target->tree, path, &node, err);
}

static int apply_whiteout(struct tree *tree, char *path, char *name, struct fcvm_error *err)
{
	bool is_opaque = strcmp(name, OPAQUE) == 0;

	if (!is_opaque && fcvm_after_prefix(name, AUFS_METADATA))
		return 0;
	name[0] = '\0';
	return tree_hide(tree, path, is_opaque ? NULL : name + strlen(WHITEOUT), err);
}

static int apply_entry(struct layer *layer, struct archive_entry *entry, struct fcvm_error *err)
{
	struct tree *tree = &layer->target->tree;
	const char *original = archive_entry_hardlink(entry);
	char path[PATH_MAX], original_path[PATH_MAX];

	int r = fcvm_path_clean(archive_entry_pathname(entry) ?: "", path, err);
	if (r < 0)
		return r;
	char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;

	if (fcvm_after_prefix(name, WHITEOUT))
		return apply_whiteout(tree, path, name, err);
	if (original)
		return fcvm_path_clean(original, original_path, err)
			       ?: tree_add_hard_link(tree, path, original_path, err);
	return add_node(layer, path, entry, err);
}

static int apply_entries(struct layer *layer, struct fcvm_error *err)
{
	struct archive_entry *entry;
	const void *ignored;

	archive_read_support_format_tar(layer->tar);
	archive_read_support_format_empty(layer->tar);
	int status = archive_read_open(layer->tar, layer, NULL, read_plain, NULL);

	/* In the C locale, a name that is not ASCII draws a warning and keeps its bytes. */
	while (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
		status = archive_read_next_header(layer->tar, &entry);
		int r = status == ARCHIVE_OK || status == ARCHIVE_WARN
				? apply_entry(layer, entry, err)
				: 0;
		if (r < 0)
			return fcvm_fail_within(err, r, "%.300s",
						archive_entry_pathname(entry) ?: "");
	}
	/* The padding after the last entry counts towards the digest. */
	for (uint64_t end = layer->reader.plain_size;
	     status == ARCHIVE_EOF && read_plain(layer->tar, layer, &ignored) > 0;)
		if (layer->reader.plain_size - end > MAX_TAR_PADDING)
			return fcvm_fail(err, -EFBIG,
					 "it goes on past the limit of %zu MiB after its last file",
					 MAX_TAR_PADDING / FCVM_MIB);
	return status == ARCHIVE_EOF && layer->read_failure == 0 ? 0 : tar_failure(layer, err);
}

int layer_apply(struct layer_target *target, const struct blob *blob, struct digest *ret_diff_id,
		struct fcvm_error *err)
{
	AUTO_ARCHIVE struct archive *tar = archive_read_new();
	struct layer layer = { .target = target, .tar = tar };

	target->tree.layer++;
	sha256_init(&layer.plain_hash);
	int r = tar ? blob_reader_open(blob, &layer.reader, err) : fcvm_fail_memory(err);
	if (r == 0)
		r = apply_entries(&layer, err);
	/* A wrong digest explains any damage, so it is what the user hears. */
	if (tar && (r == 0 || r == -EBADMSG))
		r = blob_reader_verify(&layer.reader, err) ?: r;
	blob_reader_close(&layer.reader);
	*ret_diff_id = digest_finish(&layer.plain_hash);
	return r;
}
