/*
 * An image's file system in memory, as its layers build it up. File contents are not here: they go
 * straight to their place in the disk. No path of a layer ever reaches the host's file system.
 */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "core/buffer.h"
#include "core/error.h"

struct node {
	mode_t mode;
	uid_t uid;
	gid_t gid;
	uint32_t link_count;
	uint32_t number; /* its inode, once written */
	uint32_t xattrs_size;
	struct timespec mtime;
	uint8_t *xattrs; /* as tagged fields: a name, then its value */
	union {
		struct {
			uint64_t first_block, size;
		} file;
		struct {
			void *entries; /* a tsearch(3) tree of struct dentry */
			struct node *parent;
		} directory;
		char *target;
		dev_t device;
	};
};

struct dentry {
	const char *name;
	struct node *node;
	uint32_t layer; /* the last one that put it, or anything beneath it, there */
};

struct block_range {
	uint64_t first, count;
};

struct tree {
	struct node *root;
	uint32_t layer;
	uint64_t node_count, entries_made;
	struct fcvm_buffer
		abandoned; /* of struct block_range: the contents of files since removed */
};

int tree_init(struct tree *tree, struct fcvm_error *err);
void tree_free(struct tree *tree);

/*
 * Puts a node like `model` at `path`, in place of what is there. A directory over a directory keeps
 * its entries. Takes the model's allocations, also on failure.
 */
int tree_add(struct tree *tree, const char *path, struct node *model, struct fcvm_error *err);
int tree_add_hard_link(struct tree *tree, const char *path, const char *target,
		       struct fcvm_error *err);

/*
 * Removes what earlier layers put at `name` in the directory `path` or, if `name` is NULL, anywhere
 * in it. What the current layer put there stays, whether it came before this call or comes after.
 */
int tree_hide(struct tree *tree, const char *path, const char *name, struct fcvm_error *err);

/* Appends a directory's entries, as pointers in the order of their names. */
void tree_list(const struct node *directory, struct fcvm_buffer *entries);

uint64_t node_block_count(const struct node *node);
