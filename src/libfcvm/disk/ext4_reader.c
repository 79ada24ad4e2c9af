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

static errcode_t read_blocks(io_channel channel, unsigned long long block, int count, void *out)
{
	size_t size = count < 0 ? (size_t)-count : (size_t)count * (size_t)channel->block_size;
	int r = fcvm_stack_read(channel->private_data, out, size,
				block * (unsigned)channel->block_size);

	return r == -EINVAL ? EXT2_ET_SHORT_READ : -r;
}

static errcode_t read_low_blocks(io_channel channel, unsigned long block, int count, void *out)
{
	return read_blocks(channel, block, count, out);
}

static errcode_t set_block_size(io_channel channel, int size)
{
	channel->block_size = size;
	return 0;
}

static errcode_t close_channel(io_channel channel)
{
	if (--channel->refcount == 0)
		free(channel);
	return 0;
}

static errcode_t open_channel(const char *name, int flags, io_channel *ret_channel);

static struct struct_io_manager stack_manager = {
	.magic = EXT2_ET_MAGIC_IO_MANAGER,
	.name = "fcvm",
	.open = open_channel,
	.close = close_channel,
	.set_blksize = set_block_size,
	.read_blk = read_low_blocks,
	.read_blk64 = read_blocks,
};

/* libext2fs passes on nothing but a name, so that is the stack's address. */
static errcode_t open_channel(const char *name, int flags, io_channel *ret_channel)
{
	void *stack;

	(void)flags;
	if (sscanf(name, "%p", &stack) != 1 || !(*ret_channel = malloc(sizeof(**ret_channel))))
		return ENOMEM;
	**ret_channel = (struct struct_io_channel){
		.magic = EXT2_ET_MAGIC_IO_CHANNEL,
		.manager = &stack_manager,
		.block_size = EXT2_MIN_BLOCK_SIZE,
		.refcount = 1,
		.private_data = stack,
	};
	return 0;
}

int fcvm_ext4_open_stack(struct fcvm_stack *stack, ext2_filsys *ret_fs)
{
	char name[32];

	snprintf(name, sizeof(name), "%p", (void *)stack);
	return fcvm_ext4_result(ext2fs_open(name, EXT2_FLAG_64BITS, 0, 0, &stack_manager, ret_fs));
}

bool fcvm_ext4_needs_recovery(struct fcvm_stack *stack)
{
	struct ext2_super_block super;

	return fcvm_stack_read(stack, (uint8_t *)&super, sizeof(super), SUPERBLOCK_OFFSET) == 0 &&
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
