#include "tree.h"

#include <limits.h>
#include <search.h>
#include <string.h>
#include <sys/stat.h>

#include "bounds.h"
#include "disk/ext4.h"

/* The kernel's limit for one look-up. */
#define MAX_SYMLINK_HOPS 40

struct walk {
	struct tree *tree;
	bool creates; /* directories that are missing */
	unsigned hops;
	struct fcvm_error *err;
};

uint64_t node_block_count(const struct node *node)
{
	return S_ISREG(node->mode) ? howmany(node->file.size, FCVM_EXT4_BLOCK_SIZE) : 0;
}

static int compare_entries(const void *a, const void *b)
{
	return strcmp(((const struct dentry *)a)->name, ((const struct dentry *)b)->name);
}

static struct dentry *find_entry(const struct node *directory, const char *name)
{
	struct dentry **slot = tfind(&(struct dentry){ .name = name },
				     &directory->directory.entries, compare_entries);

	return slot ? *slot : NULL;
}

static void collect(const void *slot, VISIT visit, void *entries)
{
	if (visit == postorder || visit == leaf)
		fcvm_buffer_append(entries, slot, sizeof(struct dentry *));
}

void tree_list(const struct node *directory, struct fcvm_buffer *entries)
{
	twalk_r(directory->directory.entries, collect, entries);
}

static void free_contents(struct node *node)
{
	free(FCVM_TAKE(node->xattrs));
	if (S_ISLNK(node->mode))
		free(FCVM_TAKE(node->target));
}

static void remove_entry(struct tree *tree, struct node *directory, struct dentry *entry);

static void release(struct tree *tree, struct node *node)
{
	struct block_range contents = { node->file.first_block, node_block_count(node) };

	if (--node->link_count > 0)
		return;
	while (S_ISDIR(node->mode) && node->directory.entries)
		remove_entry(tree, node, *(struct dentry **)node->directory.entries);
	if (contents.count > 0)
		fcvm_buffer_append(&tree->abandoned, &contents, sizeof(contents));
	free_contents(node);
	free(node);
	tree->node_count--;
}

static void remove_entry(struct tree *tree, struct node *directory, struct dentry *entry)
{
	tdelete(entry, &directory->directory.entries, compare_entries);
	release(tree, entry->node);
	free(entry);
}

static struct node *new_node(struct tree *tree, struct node *model)
{
	struct node *node = malloc(sizeof(*node));

	if (!node) {
		free_contents(model);
		return NULL;
	}
	*node = *model;
	node->link_count = 1;
	tree->node_count++;
	return node;
}

int tree_init(struct tree *tree, struct fcvm_error *err)
{
	*tree = (struct tree){ 0 };
	tree->root = new_node(tree, &(struct node){ .mode = S_IFDIR | 0755 });
	return tree->root ? 0 : fcvm_fail_memory(err);
}

void tree_free(struct tree *tree)
{
	if (tree->root)
		release(tree, FCVM_TAKE(tree->root));
	fcvm_buffer_free(&tree->abandoned);
}

static int check_room(struct tree *tree, const struct node *directory, struct fcvm_error *err)
{
	unsigned depth = 0;

	for (; directory; directory = directory->directory.parent)
		depth++;
	if (depth > MAX_DIRECTORY_DEPTH)
		return fcvm_fail(err, -ELOOP, "it is nested past the limit of %d directories",
				 MAX_DIRECTORY_DEPTH);
	if (++tree->entries_made > MAX_ENTRIES)
		return fcvm_fail(err, -EFBIG, "the image has more than the limit of %d files",
				 MAX_ENTRIES);
	return 0;
}

/* Takes one reference to `node`, which is NULL if making it failed. */
static int link_node(struct tree *tree, struct node *directory, const char *name, struct node *node,
		     struct fcvm_error *err)
{
	size_t size = strlen(name) + 1;
	struct dentry *old = find_entry(directory, name);
	FCVM_AUTO_FREE struct dentry *entry = malloc(sizeof(*entry) + size);

	if (!node)
		return fcvm_fail_memory(err);
	if (old)
		remove_entry(tree, directory, old);
	if (entry)
		*entry = (struct dentry){ memcpy(entry + 1, name, size), node, tree->layer };

	int r = check_room(tree, directory, err);
	if (r == 0 && (!entry || !tsearch(entry, &directory->directory.entries, compare_entries)))
		r = fcvm_fail_memory(err);
	if (r < 0) {
		release(tree, node);
		return r;
	}
	if (S_ISDIR(node->mode))
		node->directory.parent = directory;
	entry = NULL;
	return 0;
}

static int walk_path(struct walk *walk, const char *path, size_t length, struct node **directory);

/* Links resolve as they will in the container, where nothing is above the root. */
static int walk_step(struct walk *walk, const char *name, struct node **directory)
{
	struct tree *tree = walk->tree;

	if (!name[0] || strcmp(name, ".") == 0)
		return 0;
	if (strcmp(name, "..") == 0) {
		*directory = (*directory)->directory.parent ?: tree->root;
		return 0;
	}
	if (walk->creates && !find_entry(*directory, name)) {
		struct node *implied = new_node(tree, &(struct node){ .mode = S_IFDIR | 0755 });
		int r = link_node(tree, *directory, name, implied, walk->err);
		if (r < 0)
			return r;
	}

	struct dentry *entry = find_entry(*directory, name);

	if (!entry)
		return fcvm_fail(walk->err, -ENOENT, "there is no %s", name);
	if (S_ISLNK(entry->node->mode)) {
		if (++walk->hops > MAX_SYMLINK_HOPS)
			return fcvm_fail(walk->err, -ELOOP,
					 "the symbolic link %s leads in a circle", name);
		if (entry->node->target[0] == '/')
			*directory = tree->root;
		return walk_path(walk, entry->node->target, strlen(entry->node->target), directory);
	}
	if (!S_ISDIR(entry->node->mode))
		return fcvm_fail(walk->err, -ENOTDIR, "%s is not a directory", name);
	if (walk->creates)
		entry->layer = tree->layer;
	*directory = entry->node;
	return 0;
}

static int copy_name(const char *start, size_t length, char name[NAME_MAX + 1],
		     struct fcvm_error *err)
{
	if (length > NAME_MAX)
		return fcvm_fail(err, -ENAMETOOLONG, "a name in it is longer than %d bytes",
				 NAME_MAX);
	*(char *)mempcpy(name, start, length) = '\0';
	return 0;
}

static int walk_path(struct walk *walk, const char *path, size_t length, struct node **directory)
{
	int r = 0;

	for (size_t at = 0, step; at < length && r == 0; at += step + 1) {
		char name[NAME_MAX + 1];

		step = MIN(strcspn(path + at, "/"), length - at);
		r = copy_name(path + at, step, name, walk->err) ?: walk_step(walk, name, directory);
	}
	return r;
}

/* Finds the directory that holds `path`, which is clean. The root's own name is empty. */
static int locate(struct walk *walk, const char *path, struct node **ret_directory,
		  char ret_name[NAME_MAX + 1])
{
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;

	*ret_directory = walk->tree->root;
	return copy_name(name, strlen(name), ret_name, walk->err)
		       ?: walk_path(walk, path, (size_t)(name - path), ret_directory);
}

static void update_directory(struct node *directory, struct node *model)
{
	free_contents(directory);
	model->directory = directory->directory;
	model->link_count = directory->link_count;
	*directory = *model;
}

int tree_add(struct tree *tree, const char *path, struct node *model, struct fcvm_error *err)
{
	struct walk walk = { tree, true, 0, err };
	struct node *directory;
	char name[NAME_MAX + 1];

	int r = locate(&walk, path, &directory, name);
	if (r == 0 && !name[0] && !S_ISDIR(model->mode))
		r = fcvm_fail(err, -ENOTDIR, "the root must be a directory");
	if (r < 0) {
		free_contents(model);
		return r;
	}
	struct dentry *old = find_entry(directory, name);

	if (!name[0]) {
		update_directory(tree->root, model);
	} else if (old && S_ISDIR(old->node->mode) && S_ISDIR(model->mode)) {
		update_directory(old->node, model);
		old->layer = tree->layer;
	} else {
		r = link_node(tree, directory, name, new_node(tree, model), err);
	}
	return r;
}

int tree_add_hard_link(struct tree *tree, const char *path, const char *target,
		       struct fcvm_error *err)
{
	struct node *directory;
	char name[NAME_MAX + 1];

	int r = locate(&(struct walk){ tree, false, 0, err }, target, &directory, name);
	const struct dentry *original = r < 0 ? NULL : find_entry(directory, name);

	if (!original || S_ISDIR(original->node->mode) || !path[0])
		return fcvm_fail(err, -ENOENT,
				 "it is a hard link to %s, which is not a file of the image",
				 target);
	struct node *node = original->node;

	if (node->link_count >= EXT2_LINK_MAX)
		return fcvm_fail(err, -EMLINK, "a file has more than %d hard links", EXT2_LINK_MAX);
	r = locate(&(struct walk){ tree, true, 0, err }, path, &directory, name);
	if (r < 0)
		return r;
	node->link_count++;
	return link_node(tree, directory, name, node, err);
}

static int hide_all(struct tree *tree, struct node *directory);

static int hide_entry(struct tree *tree, struct node *directory, struct dentry *entry)
{
	if (entry->layer == tree->layer)
		return S_ISDIR(entry->node->mode) ? hide_all(tree, entry->node) : 0;
	remove_entry(tree, directory, entry);
	return 0;
}

static int hide_all(struct tree *tree, struct node *directory)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer listing = { 0 };

	tree_list(directory, &listing);
	struct dentry **entries = (void *)listing.data;
	int r = listing.failed ? -ENOMEM : 0;

	for (size_t i = 0; i < listing.length / sizeof(struct dentry *) && r == 0; i++)
		r = hide_entry(tree, directory, entries[i]);
	return r;
}

int tree_hide(struct tree *tree, const char *path, const char *name, struct fcvm_error *err)
{
	/* An opaque marker implies its directory. A whiteout in a missing one has nothing to do. */
	struct walk walk = { tree, !name, 0, err };
	struct node *directory = tree->root;

	int r = walk_path(&walk, path, strlen(path), &directory);
	if (r < 0)
		return r == -ENOENT || r == -ENOTDIR ? 0 : r;
	struct dentry *entry = name ? find_entry(directory, name) : NULL;

	if (entry)
		r = hide_entry(tree, directory, entry);
	else if (!name)
		r = hide_all(tree, directory);
	return r < 0 ? fcvm_fail_memory(err) : 0;
}
