/*
 * The files of a disk that is a stack of layers. The lowest has the disk's name, and is a plain
 * image of it. The others are mapped, and add a dot and a number that rises with their height. So
 * the directory says what the stack is, and no record can disagree with it after a crash.
 *
 * Only the highest is ever written, and not if it has another link. So whoever builds on a layer
 * holds a hard link, and the file system frees its room with its last user.
 */
#pragma once

#include "layer/table.h"

/* A disk's name is no longer, with its final zero. */
#define FCVM_DISK_NAME_SIZE 16

/* In a directory of stacks. Whoever locks it keeps their files from being merged meanwhile. */
#define FCVM_STACK_LOCK "lock"

/* After a disk's name, a layer that is being made. */
#define FCVM_STACK_DRAFT ".new"

struct fcvm_stack_files {
	int dirfd; /* borrowed */
	char name[FCVM_DISK_NAME_SIZE];
	unsigned numbers[FCVM_MAX_LAYERS]; /* rising; 0 is the plain image */
	size_t count;
	struct fcvm_supply *supply; /* borrowed; may be NULL */
};

struct fcvm_stack_path {
	char text[FCVM_DISK_NAME_SIZE + 16];
};

struct fcvm_stack_path fcvm_stack_path(const struct fcvm_stack_files *files, unsigned number);

/* The number in the name of one of this disk's mapped layers, or 0 for any other name. */
unsigned fcvm_stack_number_in(const char *path, const char *name);

/* Fails with -ENOENT if there is no such disk. */
int fcvm_stack_find(int dirfd, const char *name, struct fcvm_stack_files *ret_files,
		    struct fcvm_error *err);

/* Links them into another directory, as the disk `name`, with their heights as their numbers. */
int fcvm_stack_link(const struct fcvm_stack_files *files, int to_dirfd, const char *name);

/* Returns FCVM_STACK_LOCK, locked. */
int fcvm_stack_lock(int dirfd);

struct fcvm_stack_usage {
	int64_t own_bytes; /* the room of the layers that nothing else has */
	int64_t top_bytes;
	int64_t changed_ns;
};

/* All zeros for a disk that is missing. */
struct fcvm_stack_usage fcvm_stack_usage(int dirfd, const char *name);

void fcvm_stack_remove(int dirfd, const char *name);

/* For a directory of stacks that nobody has open. */
void fcvm_stack_remove_drafts(int dirfd);
