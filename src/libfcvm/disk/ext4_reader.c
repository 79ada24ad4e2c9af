#include "disk/ext4_reader.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "core/io.h"

#define CHUNK_SIZE (256 * FCVM_KIB)

int fcvm_ext4_open(int fd, ext2_filsys *ret_fs)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	char name[16];

	if (copy < 0)
		return fcvm_errno();
	snprintf(name, sizeof(name), "%d", copy);
	return fcvm_ext4_result(
		ext2fs_open(name, EXT2_FLAG_64BITS, 0, 0, unixfd_io_manager, ret_fs));
}

bool fcvm_ext4_needs_recovery(int fd)
{
	struct ext2_super_block super;

	return fcvm_pread_all(fd, &super, sizeof(super), SUPERBLOCK_OFFSET) == 0 &&
	       ext2fs_has_feature_journal_needs_recovery(&super);
}

/* The lowest two bits of the second number lengthen the first. */
static struct timespec time_of(uint32_t seconds, uint32_t extra)
{
	return (struct timespec){ (int32_t)seconds + ((time_t)(extra & EXT4_EPOCH_MASK) << 32),
				  extra >> EXT4_EPOCH_BITS };
}

int fcvm_ext4_stat(ext2_filsys fs, ext2_ino_t number, struct stat *ret_status)
{
	struct ext2_inode_large inode = { 0 };
	errcode_t code = ext2fs_read_inode_full(fs, number, EXT2_INODE(&inode), sizeof(inode));

	*ret_status = (struct stat){
		.st_ino = number,
		.st_mode = inode.i_mode,
		.st_nlink = inode.i_links_count,
		.st_uid = inode_uid(inode),
		.st_gid = inode_gid(inode),
		.st_size = (off_t)(EXT2_I_SIZE(&inode) & INT64_MAX),
		.st_atim = time_of(inode.i_atime, inode.i_atime_extra),
		.st_mtim = time_of(inode.i_mtime, inode.i_mtime_extra),
	};
	if (S_ISCHR(inode.i_mode) || S_ISBLK(inode.i_mode))
		ret_status->st_rdev = inode.i_block[0] ?: inode.i_block[1];
	return fcvm_ext4_result(code);
}

static void close_file(ext2_file_t *file)
{
	if (*file)
		ext2fs_file_close(*file);
}

int fcvm_ext4_read_file(ext2_filsys fs, ext2_ino_t number, uint64_t size,
			fcvm_chunk_handler *handle, void *object)
{
	FCVM_CLEANUP(close_file) ext2_file_t file = NULL;
	FCVM_AUTO_FREE uint8_t *chunk = calloc(1, MIN(size, CHUNK_SIZE) + 1);

	int r = chunk ? fcvm_ext4_result(ext2fs_file_open(fs, number, 0, &file)) : -ENOMEM;

	for (uint64_t at = 0; at < size && r == 0; at += CHUNK_SIZE) {
		unsigned count = (unsigned)MIN(size - at, CHUNK_SIZE);

		r = fcvm_ext4_result(ext2fs_file_read(file, chunk, count, NULL))
			    ?: handle(object, chunk, count, at);
	}
	return r;
}

static int keep_target(void *target, const uint8_t *bytes, size_t size, uint64_t offset)
{
	memcpy((char *)target + offset, bytes, size);
	return 0;
}

int fcvm_ext4_read_link(ext2_filsys fs, ext2_ino_t number, char ret_target[PATH_MAX])
{
	struct ext2_inode inode;

	int r = fcvm_ext4_result(ext2fs_read_inode(fs, number, &inode));
	if (r < 0)
		return r;
	size_t size = MIN(inode.i_size, PATH_MAX - 1);

	ret_target[size] = '\0';
	if (size >= sizeof(inode.i_block))
		return fcvm_ext4_read_file(fs, number, size, keep_target, ret_target);
	memcpy(ret_target, inode.i_block, size);
	return 0;
}
