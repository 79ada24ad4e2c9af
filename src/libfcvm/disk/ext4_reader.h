/* Reading an ext4 file system that is in a plain file or a stack of layers. Each function returns a
 * negative errno. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "disk/ext4.h"
#include "layer/stack.h"

static inline int fcvm_ext4_result(errcode_t code)
{
	return code == 0 ? 0 : code < EXT2_ET_BASE ? -(int)code : -EUCLEAN;
}

/* It takes a copy of `fd`. */
int fcvm_ext4_open(int fd, ext2_filsys *ret_fs);

/* The stack must stay open as long as the file system. */
int fcvm_ext4_open_stack(struct fcvm_stack *stack, ext2_filsys *ret_fs);

/* True if it is mounted, or was when its guest ended. It parses nothing. */
bool fcvm_ext4_needs_recovery(struct fcvm_stack *stack);

int fcvm_ext4_stat(ext2_filsys fs, ext2_ino_t number, struct stat *ret_status);
int fcvm_ext4_read_link(ext2_filsys fs, ext2_ino_t number, char ret_target[PATH_MAX]);

/* Reads a regular file of `size` bytes from its start, holes and all. */
int fcvm_ext4_read_file(ext2_filsys fs, ext2_ino_t number, uint64_t size,
			fcvm_chunk_handler *handle, void *object);
