#include "disk/ext4.h"

#include <string.h>
#include <sys/random.h>

#include "core/io.h"

#define BYTES_PER_INODE 16384

/* It is small, since each clone copies what has been used of it. */
#define MIN_JOURNAL_BLOCKS 1024
#define MAX_JOURNAL_BLOCKS 4096

int fcvm_ext4_check(errcode_t code, struct fcvm_error *err)
{
	if (code == 0)
		return 0;
	initialize_ext2_error_table();
	return fcvm_fail(err, code < EXT2_ET_BASE ? -(int)code : -EIO, "write a file system: %s",
			 error_message(code));
}

static struct ext2_super_block describe(const struct fcvm_ext4_plan *plan)
{
	return (struct ext2_super_block){
		.s_rev_level = EXT2_DYNAMIC_REV,
		.s_blocks_count = (uint32_t)plan->blocks,
		.s_inodes_count = plan->inodes,
		.s_log_block_size = 2,
		.s_inode_size = FCVM_EXT4_INODE_SIZE,
		/* With no spare superblocks and one flexible group, tables can go anywhere. */
		.s_log_groups_per_flex = plan->blocks_taken > 0 ? 20 : 4,
		.s_feature_compat = EXT2_FEATURE_COMPAT_EXT_ATTR | EXT2_FEATURE_COMPAT_DIR_INDEX |
				    EXT4_FEATURE_COMPAT_SPARSE_SUPER2,
		.s_feature_incompat = EXT2_FEATURE_INCOMPAT_FILETYPE |
				      EXT3_FEATURE_INCOMPAT_EXTENTS | EXT4_FEATURE_INCOMPAT_FLEX_BG,
		/* GDT_CSUM lets unused groups stay unwritten. */
		.s_feature_ro_compat =
			EXT2_FEATURE_RO_COMPAT_SPARSE_SUPER | EXT2_FEATURE_RO_COMPAT_LARGE_FILE |
			EXT4_FEATURE_RO_COMPAT_HUGE_FILE | EXT4_FEATURE_RO_COMPAT_DIR_NLINK |
			EXT4_FEATURE_RO_COMPAT_EXTRA_ISIZE | EXT4_FEATURE_RO_COMPAT_GDT_CSUM,
	};
}

static errcode_t populate(ext2_filsys fs, const struct fcvm_ext4_plan *plan)
{
	struct ext2_super_block *super = fs->super;

	if (getrandom(super->s_uuid, sizeof(super->s_uuid), 0) < 0 ||
	    getrandom(super->s_hash_seed, sizeof(super->s_hash_seed), 0) < 0)
		return errno;
	super->s_def_hash_version = EXT2_HASH_HALF_MD4;
	super->s_flags = EXT2_FLAGS_UNSIGNED_HASH;
	super->s_default_mount_opts = EXT2_DEFM_XATTR_USER | EXT2_DEFM_ACL;
	if (plan->blocks_taken > 0)
		ext2fs_block_alloc_stats_range(fs, FCVM_EXT4_FIRST_FREE_BLOCK,
					       (blk_t)plan->blocks_taken, +1);

	errcode_t code = ext2fs_allocate_tables(fs);

	for (dgrp_t group = 0; group < fs->group_desc_count; group++)
		ext2fs_bg_flags_set(fs, group, EXT2_BG_INODE_ZEROED);
	for (ext2_ino_t reserved = 1; reserved < EXT2_FIRST_INODE(super); reserved++)
		if (reserved != EXT2_ROOT_INO)
			ext2fs_inode_alloc_stats2(fs, reserved, +1, 0);
	return code ?: ext2fs_mkdir(fs, EXT2_ROOT_INO, EXT2_ROOT_INO, NULL);
}

int fcvm_ext4_create(int fd, const struct fcvm_ext4_plan *plan, ext2_filsys *ret_fs,
		     struct fcvm_error *err)
{
	struct ext2_super_block super = describe(plan);
	FCVM_AUTO_EXT4 ext2_filsys fs = NULL;

	if (ftruncate(fd, (off_t)(plan->blocks * FCVM_EXT4_BLOCK_SIZE)) < 0)
		return fcvm_fail_errno(err, "size a disk");
	errcode_t code = ext2fs_initialize(fcvm_fd_path(fd).text, EXT2_FLAG_64BITS, &super,
					   unix_io_manager, &fs);
	if (code == 0)
		code = populate(fs, plan);
	if (code == 0)
		*ret_fs = FCVM_TAKE(fs);
	return fcvm_ext4_check(code, err);
}

int fcvm_ext4_flush(ext2_filsys fs, struct fcvm_error *err)
{
	errcode_t code = ext2fs_set_gdt_csum(fs) ?: ext2fs_flush2(fs, EXT2_FLAG_FLUSH_NO_SYNC);

	/* Turning the cache off writes it out without the fsync(2) of a flush. */
	return fcvm_ext4_check(code ?: io_channel_set_options(fs->io, "cache=off"), err);
}

static int add_journal(ext2_filsys fs, uint64_t disk_blocks, struct fcvm_error *err)
{
	uint64_t blocks = MAX(MIN(disk_blocks / 64, MAX_JOURNAL_BLOCKS), MIN_JOURNAL_BLOCKS);
	const int leaves_holes = EXT2_MKJOURNAL_LAZYINIT | EXT2_MKJOURNAL_NO_MNT_CHECK;

	return fcvm_ext4_check(ext2fs_add_journal_inode(fs, (blk_t)blocks, leaves_holes), err);
}

int fcvm_ext4_format(int fd, uint64_t bytes, struct fcvm_error *err)
{
	const struct fcvm_ext4_plan plan = {
		.blocks = bytes / FCVM_EXT4_BLOCK_SIZE,
		.inodes = (uint32_t)(bytes / BYTES_PER_INODE),
	};
	FCVM_AUTO_EXT4 ext2_filsys fs = NULL;

	int r = fcvm_ext4_create(fd, &plan, &fs, err);

	return fs ? add_journal(fs, plan.blocks, err) ?: fcvm_ext4_flush(fs, err) : r;
}
