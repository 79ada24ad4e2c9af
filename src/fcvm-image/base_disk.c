#include "base_disk.h"

#include <string.h>

#include "core/frame.h"
#include "disk/sparse.h"
#include "overlay.h"

/* filesystem.c gives a file one run of blocks, in extents that are as long as they can be. */
static int find_contents(const struct overlay_file *file, struct node *node)
{
	node->file.size = (uint64_t)file->status.st_size;
	for (uint64_t at = 0; at < node_block_count(node); at += EXT_INIT_MAX_LEN) {
		blk64_t block;

		int r = fcvm_ext4_result(ext2fs_bmap2(file->fs, (ext2_ino_t)file->status.st_ino,
						      NULL, NULL, 0, at, NULL, &block));
		if (r < 0)
			return r;
		if (at == 0)
			node->file.first_block = block;
		if (block < FCVM_EXT4_FIRST_FREE_BLOCK || block != node->file.first_block + at)
			return -EUCLEAN;
	}
	return 0;
}

/* Last of all that describes a node, since the node then owns memory. */
static int read_strings(const struct overlay_file *file, struct layer_target *target,
			struct node *node)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer values = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer xattrs = { 0 };
	struct fcvm_field field;
	char link[PATH_MAX] = "";

	int r = overlay_read_xattrs(file, &names, &values);
	if (r == 0 && S_ISLNK(node->mode))
		r = fcvm_ext4_read_link(file->fs, (ext2_ino_t)file->status.st_ino, link);
	if (r < 0)
		return r;
	struct fcvm_bytes rest = fcvm_bytes_of(&values);

	for (size_t i = 0; fcvm_next_field(&rest, &field); i++) {
		fcvm_put_bytes(&xattrs, 0, names.items[i], strlen(names.items[i]) + 1);
		fcvm_put_bytes(&xattrs, 0, field.value.data, field.value.length);
	}
	if (xattrs.failed || (S_ISLNK(node->mode) && !(node->target = strdup(link))))
		return -ENOMEM;
	target->bytes_of_xattrs += xattrs.length + strlen(link);
	node->xattrs_size = (uint32_t)xattrs.length;
	node->xattrs = FCVM_TAKE(xattrs.storage);
	return 0;
}

static int add_file(void *object, const struct overlay_file *file, struct fcvm_error *err)
{
	struct layer_target *target = object;
	struct tree *tree = &target->tree;
	const struct stat *status = &file->status;
	const char *path = strcmp(file->path, ".") == 0 ? "" : file->path;
	struct node node = { status->st_mode, status->st_uid, status->st_gid,
			     .mtime = status->st_mtim };

	if (file->first_path)
		return tree_add_hard_link(tree, path, file->first_path, err);
	if (S_ISCHR(node.mode) || S_ISBLK(node.mode))
		node.device = status->st_rdev;
	int r = (S_ISREG(node.mode) ? find_contents(file, &node) : 0)
			?: read_strings(file, target, &node);
	if (r < 0)
		return fcvm_fail_code(err, r, "read /%.300s", path);
	return tree_add(tree, path, &node, err);
}

/* A file with several names is listed once for each. */
static void list_files(const struct node *directory, struct fcvm_buffer *files)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer listing = { 0 };

	tree_list(directory, &listing);
	struct dentry *const *entries = (void *)listing.data;

	files->failed = files->failed || listing.failed;
	for (size_t i = 0; i < listing.length / sizeof(struct dentry *); i++) {
		const struct node *node = entries[i]->node;

		if (S_ISDIR(node->mode))
			list_files(node, files);
		else if (node_block_count(node) > 0)
			fcvm_buffer_append(files, &entries[i]->node, sizeof(struct node *));
	}
}

static int compare_places(const void *one, const void *other)
{
	uint64_t a = (*(struct node *const *)one)->file.first_block;
	uint64_t b = (*(struct node *const *)other)->file.first_block;

	return a < b ? -1 : a > b;
}

static int copy_run(struct layer_target *target, int disk, struct block_range run)
{
	const struct fcvm_extent from = { run.first * FCVM_EXT4_BLOCK_SIZE,
					  (run.first + run.count) * FCVM_EXT4_BLOCK_SIZE };
	uint64_t to = (FCVM_EXT4_FIRST_FREE_BLOCK + target->blocks_taken) * FCVM_EXT4_BLOCK_SIZE;

	target->blocks_taken += run.count;
	return run.count > 0 ? fcvm_copy_range(disk, from, target->disk, to) : 0;
}

/* Neighbours are copied together, which is one reflink where the file system has those. */
static int copy_contents(struct layer_target *target, int disk, struct node **files, size_t count)
{
	struct block_range run = { 0 };

	if (count > 0)
		qsort(files, count, sizeof(struct node *), compare_places);
	for (size_t i = 0; i < count; i++) {
		struct node *file = files[i];

		if (i > 0 && file == files[i - 1])
			continue;
		if (file->file.first_block != run.first + run.count) {
			int r = copy_run(target, disk, run);
			if (r < 0)
				return r;
			run = (struct block_range){ file->file.first_block, 0 };
		}
		file->file.first_block =
			FCVM_EXT4_FIRST_FREE_BLOCK + target->blocks_taken + run.count;
		run.count += node_block_count(file);
		target->bytes_expanded += file->file.size;
	}
	return copy_run(target, disk, run);
}

int base_disk_apply(struct layer_target *target, int disk, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer files = { 0 };

	int r = overlay_walk((struct overlay_disks){ disk, .shows_whiteouts = true }, add_file,
			     target, err);
	if (r < 0)
		return r;
	list_files(target->tree.root, &files);
	if (files.failed)
		return fcvm_fail_memory(err);
	r = copy_contents(target, disk, (void *)files.data, files.length / sizeof(struct node *));
	return r < 0 ? fcvm_fail_code(err, r, "write to the store") : 0;
}
