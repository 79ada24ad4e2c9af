/* A file on the host, held by a descriptor that may be a mere path. */
#pragma once

#include <sys/stat.h>

#include "core/base.h"

/* An inode's number is used again, so its birth tells it from its successors. */
struct inode_key {
	uint64_t device, number;
	int64_t birth_ns; /* 0 if the file system keeps none */
	mode_t type;
};

struct file {
	int fd;
	struct inode_key key;
	struct stat real;
};

/* Fills in the rest from `fd`. */
int file_examine(struct file *file);

/* Takes `fd`, which may be a failed call's result. */
int file_adopt(struct file *file, int fd);

/* Follows no link. */
int file_open_entry(int dirfd, const char *name, struct file *file);

/* The same for a path of any length that has no "..". */
int file_open_beneath(int dirfd, char *path, struct file *file);

/* Opens a regular file or a directory for use. Anything else could block, or be a device. */
int file_reopen(const struct file *file, int flags);

void file_close(struct file *file);
int inode_key_compare(const struct inode_key *a, const struct inode_key *b);

#define AUTO_FILE(name) FCVM_CLEANUP(file_close) struct file name = { .fd = -1 }
