#include "filesystem.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "core/frame.h"
#include "disk/ext4.h"
#include "disk/sparse.h"

#define DOT_ENTRIES_SIZE 24

struct writer {
	ext2_filsys fs;
	ext2_ino_t next_number;
	const char *name; /* of the entry being written, for errors */
};

static int entry_type(mode_t mode)
{
	static const int types[] = {
		[DT_REG] = EXT2_FT_REG_FILE, [DT_DIR] = EXT2_FT_DIR,	[DT_LNK] = EXT2_FT_SYMLINK,
		[DT_CHR] = EXT2_FT_CHRDEV,   [DT_BLK] = EXT2_FT_BLKDEV, [DT_FIFO] = EXT2_FT_FIFO,
	};

	return types[IFTODT(mode)];
}

static errcode_t map_contents(ext2_filsys fs, const struct node *file, struct ext2_inode *inode)
{
	uint64_t blocks = node_block_count(file);
	ext2_extent_handle_t handle;

	errcode_t code = ext2fs_inode_size_set(fs, inode, (ext2_off64_t)file->file.size)
				 ?: ext2fs_iblk_set(fs, inode, blocks)
				 ?: ext2fs_extent_open2(fs, file->number, inode, &handle);
	if (code)
		return code;
	for (uint64_t done = 0; done < blocks && !code; done += EXT_INIT_MAX_LEN) {
		struct ext2fs_extent extent = {
			.e_pblk = file->file.first_block + done,
			.e_lblk = done,
			.e_len = (uint32_t)MIN(blocks - done, EXT_INIT_MAX_LEN),
		};

		code = ext2fs_extent_insert(handle, done > 0 ? EXT2_EXTENT_INSERT_AFTER : 0,
					    &extent)
			       ?: ext2fs_extent_fix_parents(handle);
	}
	ext2fs_extent_free(handle);
	return code;
}

static errcode_t create_inode(ext2_filsys fs, const struct node *node, ext2_ino_t parent)
{
	struct ext2_inode inode = { .i_mode = (uint16_t)node->mode, .i_links_count = 1 };
	errcode_t code = 0;

	if (S_ISDIR(node->mode))
		return ext2fs_mkdir(fs, parent, node->number, NULL);
	if (S_ISLNK(node->mode))
		return ext2fs_symlink(fs, parent, node->number, NULL, node->target);

	ext2fs_inode_alloc_stats2(fs, node->number, +1, 0);
	if (S_ISREG(node->mode)) {
		code = map_contents(fs, node, &inode);
	} else if (!S_ISFIFO(node->mode)) {
		unsigned low = minor(node->device) & 0xff, high = minor(node->device) & ~0xffU;

		inode.i_block[1] = low | (major(node->device) & 0xfff) << 8 | high << 12;
	}
	return code ?: ext2fs_write_new_inode(fs, node->number, &inode);
}

static errcode_t write_attributes(ext2_filsys fs, const struct node *node, uint32_t link_count)
{
	struct ext2_inode_large inode;
	int64_t seconds = node->mtime.tv_sec;
	/* Two more bits of seconds, beneath the nanoseconds. */
	uint32_t extra = (uint32_t)((seconds >> 32) + ((int32_t)seconds < 0)) & EXT4_EPOCH_MASK;

	errcode_t code =
		ext2fs_read_inode_full(fs, node->number, EXT2_INODE(&inode), sizeof(inode));
	if (code)
		return code;
	inode.i_mode = (uint16_t)node->mode;
	inode.i_uid = (uint16_t)node->uid;
	inode.i_gid = (uint16_t)node->gid;
	ext2fs_set_i_uid_high(inode, (uint16_t)(node->uid >> 16));
	ext2fs_set_i_gid_high(inode, (uint16_t)(node->gid >> 16));
	/* A directory with too many subdirectories to count says 1. */
	inode.i_links_count = link_count > EXT2_LINK_MAX ? 1 : (uint16_t)link_count;
	inode.i_mtime = inode.i_atime = inode.i_ctime = inode.i_crtime = (uint32_t)seconds;
	extra |= (uint32_t)node->mtime.tv_nsec << EXT4_EPOCH_BITS;
	inode.i_mtime_extra = inode.i_atime_extra = inode.i_ctime_extra = inode.i_crtime_extra =
		extra;
	return ext2fs_write_inode_full(fs, node->number, EXT2_INODE(&inode), sizeof(inode));
}

static errcode_t write_xattrs(ext2_filsys fs, const struct node *node)
{
	struct fcvm_bytes rest = { node->xattrs, node->xattrs_size };
	struct ext2_xattr_handle *handle;
	struct fcvm_field name, value;

	if (rest.length == 0)
		return 0;
	errcode_t code = ext2fs_xattrs_open(fs, node->number, &handle);
	if (code)
		return code;
	while (!code && fcvm_next_field(&rest, &name) && fcvm_next_field(&rest, &value))
		code = ext2fs_xattr_set(handle, (const char *)name.value.data, value.value.data,
					value.value.length);
	ext2fs_xattrs_close(&handle);
	return code;
}

/*
 * Gives an empty directory a hash index with one empty leaf. libext2fs cannot start an index, but
 * it keeps one up, and without it both linking and the guest's look-ups would scan the whole
 * directory.
 */
static errcode_t start_index(ext2_filsys fs, ext2_ino_t number)
{
	struct {
		uint8_t dot_entries[DOT_ENTRIES_SIZE];
		struct ext2_dx_root_info info;
		struct ext2_dx_countlimit header;
		uint32_t first_leaf;
		uint8_t free[FCVM_EXT4_BLOCK_SIZE - 40];
	} root;
	struct ext2_inode inode;
	blk64_t block;

	errcode_t code = ext2fs_expand_dir(fs, number) ?: ext2fs_read_inode(fs, number, &inode)
				 ?: ext2fs_bmap2(fs, number, &inode, NULL, 0, 0, NULL, &block)
				 ?: io_channel_read_blk64(fs->io, block, 1, &root);
	if (code)
		return code;
	root.info = (struct ext2_dx_root_info){
		.hash_version = fs->super->s_def_hash_version,
		.info_length = sizeof(root.info),
	};
	root.header.limit = 1 + sizeof(root.free) / sizeof(struct ext2_dx_entry);
	root.header.count = 1;
	root.first_leaf = 1;
	inode.i_flags |= EXT2_INDEX_FL;
	return io_channel_write_blk64(fs->io, block, 1, &root)
		       ?: ext2fs_write_inode(fs, number, &inode);
}

static bool fits_one_block(struct dentry *const *entries, size_t count)
{
	size_t size = DOT_ENTRIES_SIZE;

	for (size_t i = 0; i < count; i++)
		size += EXT2_DIR_REC_LEN((uint8_t)strlen(entries[i]->name));
	return size <= FCVM_EXT4_BLOCK_SIZE;
}

static errcode_t write_node(struct writer *writer, const struct node *node);

static errcode_t write_entries(struct writer *writer, const struct node *directory,
			       uint32_t *link_count)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer listing = { 0 };
	ext2_filsys fs = writer->fs;

	tree_list(directory, &listing);
	struct dentry *const *entries = (void *)listing.data;
	size_t count = listing.length / sizeof(struct dentry *);
	errcode_t code = listing.failed ? ENOMEM : 0;

	if (!code && !fits_one_block(entries, count))
		code = start_index(fs, directory->number);
	for (size_t i = 0; i < count && !code; i++) {
		struct node *node = entries[i]->node;

		writer->name = entries[i]->name;
		if (node->number == 0) {
			node->number = writer->next_number++;
			code = create_inode(fs, node, directory->number)
				       ?: write_node(writer, node);
		}
		if (!code)
			code = ext2fs_link(fs, directory->number, entries[i]->name, node->number,
					   entry_type(node->mode));
		*link_count += S_ISDIR(node->mode);
	}
	return code;
}

static errcode_t write_node(struct writer *writer, const struct node *node)
{
	uint32_t link_count = S_ISDIR(node->mode) ? 2 : node->link_count;
	errcode_t code = write_xattrs(writer->fs, node);

	if (!code && S_ISDIR(node->mode))
		code = write_entries(writer, node, &link_count);
	return code ?: write_attributes(writer->fs, node, link_count);
}

static int release_abandoned(ext2_filsys fs, const struct layer_target *target,
			     struct fcvm_error *err)
{
	const struct block_range *ranges = (void *)target->tree.abandoned.data;

	for (size_t i = 0; i < target->tree.abandoned.length / sizeof(*ranges); i++) {
		int r = fcvm_punch_hole(target->disk, ranges[i].first * FCVM_EXT4_BLOCK_SIZE,
					ranges[i].count * FCVM_EXT4_BLOCK_SIZE);
		if (r < 0)
			return fcvm_fail_code(err, r, "write to the store");
		ext2fs_block_alloc_stats_range(fs, ranges[i].first, (blk_t)ranges[i].count, -1);
	}
	return 0;
}

/* Blocks that stay unused are holes, so a generous estimate costs nothing. */
static struct fcvm_ext4_plan plan_for(const struct layer_target *target)
{
	const uint64_t slack = 4096, blocks_a_node = 4;
	uint64_t inodes = target->tree.node_count + slack / 16;
	uint64_t blocks = FCVM_EXT4_FIRST_FREE_BLOCK + target->blocks_taken +
			  target->blocks_taken / 1024 + blocks_a_node * inodes +
			  target->tree.entries_made / 4 + slack;

	return (struct fcvm_ext4_plan){ blocks, (uint32_t)inodes, target->blocks_taken };
}

int filesystem_write(struct layer_target *target, struct fcvm_error *err)
{
	const struct fcvm_ext4_plan plan = plan_for(target);
	FCVM_AUTO_EXT4 ext2_filsys fs = NULL;

	int r = fcvm_ext4_create(target->disk, &plan, &fs, err);
	if (r < 0)
		return r;
	struct writer writer = { fs, EXT2_FIRST_INODE(fs->super), "/" };

	target->tree.root->number = EXT2_ROOT_INO;
	r = fcvm_ext4_check(write_node(&writer, target->tree.root), err);
	if (r < 0)
		return fcvm_fail_within(err, r, "%s", writer.name);
	return release_abandoned(fs, target, err) ?: fcvm_ext4_flush(fs, err);
}
