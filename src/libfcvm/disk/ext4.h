/* New ext4 file systems in plain files. */
#pragma once

#include <sys/types.h>

#include <ext2fs/ext2fs.h>

#include "core/error.h"

#define FCVM_EXT4_BLOCK_SIZE ((size_t)4096)
#define FCVM_EXT4_INODE_SIZE 256

/* Blocks before this one are enough for the superblock and the descriptors of 16 TiB. */
#define FCVM_EXT4_FIRST_FREE_BLOCK 1025

struct fcvm_ext4_plan {
	uint64_t blocks;
	uint32_t inodes;

	/* From FCVM_EXT4_FIRST_FREE_BLOCK on, this many blocks hold the caller's data already. */
	uint64_t blocks_taken;
};

/* Makes a file system with only a root directory. The rest of the file must read as zeros. */
int fcvm_ext4_create(int fd, const struct fcvm_ext4_plan *plan, ext2_filsys *ret_fs,
		     struct fcvm_error *err);

/* Writes out the file system's own tables. The caller still frees it. */
int fcvm_ext4_flush(ext2_filsys fs, struct fcvm_error *err);

/* Both, for an empty sparse disk. It has a journal, so that it outlives a crash. */
int fcvm_ext4_format(int fd, uint64_t bytes, struct fcvm_error *err);

/* Turns a code of libext2fs into a result. */
int fcvm_ext4_check(errcode_t code, struct fcvm_error *err);

static inline void fcvm_ext4_free_at(ext2_filsys *fs)
{
	if (*fs)
		ext2fs_free(*fs);
}

#define FCVM_AUTO_EXT4 FCVM_CLEANUP(fcvm_ext4_free_at)
