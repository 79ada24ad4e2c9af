#include "layer.h"

#include <archive_entry.h>
#include <string.h>

#include "bounds.h"
#include "entry.h"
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
	r = entry_add(layer->target, layer->tar, &layer->reader, path, entry, err);
	return r == -ENODATA ? tar_failure(layer, err) : r;
}

/* libarchive takes a tar that stops between two entries for a whole one. */
static bool lacks_end_marker(struct archive *tar)
{
	return archive_file_count(tar) > 0 &&
	       archive_filter_bytes(tar, 0) == archive_read_header_position(tar);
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
	if (status == ARCHIVE_EOF && layer->target->needs_end_marker &&
	    lacks_end_marker(layer->tar))
		return fcvm_fail(err, -EBADMSG,
				 "it is truncated: it lacks the zeros that end a tar");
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
