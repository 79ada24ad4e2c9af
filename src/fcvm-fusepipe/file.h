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

/* Makes one first: a symbolic link if there is a `target`. */
int file_make(int dirfd, const char *name, mode_t mode, dev_t device, const char *target,
	      struct file *file);

/* For a path of any length that has no "..". */
int file_open_beneath(int dirfd, char *path, struct file *file);

/* Opens a regular file or a directory for use. Anything else could block, or be a device. */
int file_reopen(const struct file *file, int flags);

int64_t file_change_time_ns(const struct file *file);

/* False if its last change was so recent that the next may get the same time. */
bool file_is_settled(const struct file *file);

void file_close(struct file *file);
int inode_key_compare(const struct inode_key *a, const struct inode_key *b);

#define AUTO_FILE(name) FCVM_CLEANUP(file_close) struct file name = { .fd = -1 }
