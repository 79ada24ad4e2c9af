#include "nodes.h"

#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/lock.h"
#include "expiry.h"
#include "export.h"
#include "slots.h"
#include "stamps.h"
#include "stream.h"
#include "watches.h"

#define MAX_PATH_LENGTH (64 * FCVM_KIB)

/* The client is asked to forget what it can whenever it has learnt of this many more. */
#define PRUNE_EVERY 100000

/* For nodes that have lost their name and are not open. Most are forgotten at once. */
#define MAX_SPARE_PINS 256

#define MAX_ANCHORS 4096

pthread_rwlock_t nodes_paths = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static struct slots by_id;
static void *by_key, *by_name;
static struct node root = { FUSE_ROOT_ID, .lookups = 1, .handles = 1 };
static uint64_t last_generation;
static size_t pin_count, handle_count, fewest_since_prune;
static struct node *anchors[MAX_ANCHORS];
static size_t anchor_count;

static int compare(const void *a, const void *b)
{
	return inode_key_compare(&((const struct node *)a)->key, &((const struct node *)b)->key);
}

static struct node *find(const struct inode_key *key)
{
	struct node **found =
		(struct node **)tfind(&(struct node){ .key = *key }, &by_key, compare);

	return found ? *found : NULL;
}

static void unindex(struct node *node)
{
	if (find(&node->key) == node)
		tdelete(node, &by_key, compare);
}

static int compare_names(const void *a, const void *b)
{
	const struct node *first = a, *second = b;

	if (first->parent != second->parent)
		return first->parent->id < second->parent->id ? -1 : 1;
	return strcmp(first->name, second->name);
}

static struct node *find_named(struct node *parent, const char *name)
{
	const struct node model = { .parent = parent, .name = (char *)name };
	struct node **found =
		parent ? (struct node **)tfind(&model, &by_name, compare_names) : NULL;

	return found ? *found : NULL;
}

static void unindex_name(struct node *node)
{
	if (find_named(node->parent, node->name) == node)
		tdelete(node, &by_name, compare_names);
}

/* It takes the place of any other that had the name. */
static void index_name(struct node *node)
{
	struct node **slot = node->parent && export.is_cached
				     ? (struct node **)tsearch(node, &by_name, compare_names)
				     : NULL;

	if (slot)
		*slot = node;
}

static void unwatch(struct node *node)
{
	if (node->watch)
		watches_remove(node->watch);
	node->watch = 0;
	node->opens = 0;
}

/* A pinned directory would stay in reach if the host moved it out of the root. */
static bool leads_nowhere(const struct file *file)
{
	return !S_ISDIR(file->real.st_mode) || file->real.st_nlink == 0;
}

static void pin(struct node *node, const struct file *file)
{
	if (node->pin >= 0)
		return;
	node->pin = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	pin_count += node->pin >= 0;
}

static void unpin(struct node *node)
{
	pin_count -= node->pin >= 0;
	fcvm_close(&node->pin);
}

static void free_if_unused(struct node *node)
{
	while (node && node->lookups == 0 && node->children == 0 && node->handles == 0 &&
	       !node->is_anchor) {
		struct node *parent = node->parent;

		unindex(node);
		unindex_name(node);
		unwatch(node);
		unpin(node);
		slots_remove(&by_id, node->id);
		free(node->name);
		free(node);
		node = parent;
		if (parent)
			parent->children--;
	}
	fewest_since_prune = MIN(fewest_since_prune, by_id.count);
}

static bool is_named(const struct node *node, const struct node *parent, const char *name)
{
	return parent && node->parent == parent && strcmp(node->name, name) == 0;
}

/* With no parent, it loses its name. */
static int set_name(struct node *node, struct node *parent, const char *name)
{
	if (is_named(node, parent, name)) {
		index_name(node);
		return 0;
	}
	for (const struct node *above = parent; above; above = above->parent)
		if (above == node)
			return -ELOOP;
	char *copy = parent ? strdup(name) : NULL;
	struct node *old_parent = node->parent;

	if (parent && !copy)
		return -ENOMEM;
	unindex_name(node);
	free(node->name);
	node->name = copy;
	node->parent = parent;
	index_name(node);
	if (parent)
		parent->children++;
	if (parent && node->handles == 0)
		unpin(node);
	if (old_parent)
		old_parent->children--;
	free_if_unused(old_parent);
	return 0;
}

int nodes_init(struct file *file)
{
	root.key = file->key;
	root.pin = fcvm_take_fd(&file->fd);
	return slots_put(&by_id, FUSE_ROOT_ID, &root) ? 0 : -ENOMEM;
}

/* The caller frees it. */
static int spell_path(const struct node *node, char **ret_path)
{
	const struct node *each;
	size_t size = 0;

	for (each = node; each->parent && size <= MAX_PATH_LENGTH; each = each->parent)
		size += strlen(each->name) + 1;
	if (size > MAX_PATH_LENGTH)
		return -ENAMETOOLONG;
	if (each != &root || size == 0)
		return -ESTALE;
	char *path = *ret_path = malloc(size);

	if (!path)
		return -ENOMEM;
	for (each = node; each->parent; each = each->parent) {
		path[--size] = each == node ? '\0' : '/';
		size -= strlen(each->name);
		memcpy(path + size, each->name, strlen(each->name));
	}
	return 0;
}

static int follow(char *path, struct file *file)
{
	int r = file_open_beneath(root.pin, path, file);

	return r == -ENOENT || r == -ENOTDIR || r == -ELOOP ? -ESTALE : r;
}

int nodes_open(uint64_t id, struct file *file)
{
	FCVM_AUTO_FREE char *path = NULL;
	struct inode_key key = { 0 };
	bool is_anchor = false;
	int r = -ESTALE;

	pthread_rwlock_rdlock(&nodes_paths);
	FCVM_LOCKED(&table_lock) {
		const struct node *node = slots_get(&by_id, id);

		if (node && node->pin >= 0) {
			file->fd = fcntl(node->pin, F_DUPFD_CLOEXEC, 0);
			r = file->fd < 0 ? fcvm_errno() : 0;
		} else if (node) {
			key = node->key;
			is_anchor = node->is_anchor;
			r = spell_path(node, &path);
		}
	}
	if (r == 0)
		r = path ? follow(path, file) : file_examine(file);
	pthread_rwlock_unlock(&nodes_paths);
	if (is_anchor)
		return r == -ESTALE || (r == 0 && file->key.type != key.type) ? -ENOENT : r;
	return r == 0 && path && inode_key_compare(&key, &file->key) != 0 ? -ESTALE : r;
}

int nodes_open_by_name(uint64_t id, struct file *file)
{
	FCVM_READ_LOCK(&nodes_paths);
	FCVM_AUTO_FREE char *path = nodes_path(id);

	return path ? follow(path, file) : -ESTALE;
}

uint64_t nodes_find(uint64_t parent, const char *name)
{
	FCVM_LOCK(&table_lock);
	const struct node *node = find_named(slots_get(&by_id, parent), name);

	return node ? node->id : 0;
}

bool nodes_name(uint64_t id, struct node_name *ret_name)
{
	FCVM_LOCK(&table_lock);
	const struct node *node = slots_get(&by_id, id);

	if (!node || !node->parent)
		return false;
	ret_name->parent = node->parent->id;
	snprintf(ret_name->text, sizeof(ret_name->text), "%s", node->name);
	return true;
}

static struct node *add_node(const struct inode_key *key)
{
	struct node *node = by_id.count < MAX_NODES ? malloc(sizeof(*node)) : NULL;

	if (!node)
		return NULL;
	*node = (struct node){ slots_add(&by_id, node), ++last_generation, *key, .pin = -1 };
	if (node->id == 0) {
		free(node);
		return NULL;
	}
	tsearch(node, &by_key, compare);
	return node;
}

static struct node *find_anchor(const struct node *parent, const char *name)
{
	for (size_t i = 0; (parent == &root || (parent && parent->is_anchor)) && i < anchor_count;
	     i++)
		if (is_named(anchors[i], parent, name))
			return anchors[i];
	return NULL;
}

/* It leaves the index, so the same file under another name is another node. */
int nodes_anchor(uint64_t id)
{
	FCVM_LOCK(&table_lock);

	for (struct node *node = slots_get(&by_id, id); node && node->parent && !node->is_anchor;
	     node = node->parent) {
		if (anchor_count == MAX_ANCHORS)
			return -ENOSPC;
		unindex(node);
		node->is_anchor = true;
		anchors[anchor_count++] = node;
	}
	return 0;
}

bool nodes_find_anchor(uint64_t parent, const char *name, struct node *ret_node)
{
	FCVM_LOCK(&table_lock);
	const struct node *node = find_anchor(slots_get(&by_id, parent), name);

	if (node)
		*ret_node = *node;
	return node;
}

bool nodes_copy(uint64_t id, struct node *ret_node)
{
	FCVM_LOCK(&table_lock);
	const struct node *node = slots_get(&by_id, id);

	if (node)
		*ret_node = *node;
	return node;
}

char *nodes_path(uint64_t id)
{
	FCVM_LOCK(&table_lock);
	const struct node *node = slots_get(&by_id, id);
	char *path = NULL;

	return node && spell_path(node, &path) == 0 ? path : NULL;
}

static void stamp(const struct node *node, const struct file *file)
{
	FCVM_AUTO_FREE char *path = NULL;

	spell_path(node, &path);
	stamps_add(path, file);
}

static int enter(uint64_t parent_id, const char *name, const struct file *file,
		 struct node *ret_node)
{
	struct node *parent = slots_get(&by_id, parent_id);
	struct node *node = parent ? find(&file->key) ?: add_node(&file->key) : NULL;

	if (!node)
		return parent ? -ENFILE : -ESTALE;
	if (name && node->parent && !is_named(node, parent, name) && !S_ISDIR(node->key.type)) {
		if (node->has_long_name)
			expiry_add_name(node->parent->id, node->name);
		node->has_had_names = file->real.st_nlink > 1;
		node->has_long_name = false;
	}
	int r = name ? set_name(node, parent, name) : 0;
	if (r < 0) {
		free_if_unused(node);
		return r;
	}
	if (node->lookups++ == 0 && stamps_are_kept())
		stamp(node, file);
	node->attributes_ns = file_change_time_ns(file);
	node->has_long_name = parent->watch && !node->has_had_names;
	node->is_lost = false;
	*ret_node = *node;
	return 0;
}

int nodes_enter(uint64_t parent, const char *name, const struct file *file, struct node *ret_node)
{
	bool has_grown = false;
	int r = 0;

	FCVM_LOCKED(&table_lock) {
		r = enter(parent, name, file, ret_node);
		has_grown = by_id.count >= fewest_since_prune + PRUNE_EVERY;
		if (has_grown)
			fewest_since_prune = by_id.count;
	}
	if (has_grown)
		stream_send(0, FCVM_FUSE_PRUNE, NULL, 0);
	return r;
}

void nodes_forget(uint64_t id, uint64_t lookups)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (node && node != &root) {
		node->lookups -= MIN(lookups, node->lookups);
		free_if_unused(node);
	}
}

uint64_t nodes_retain(uint64_t id)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (node && node != &root)
		node->lookups++;
	return node ? id : 0;
}

uint64_t nodes_invent(mode_t type)
{
	FCVM_LOCK(&table_lock);
	struct node *node =
		add_node(&(struct inode_key){ .number = last_generation, .type = type });

	if (!node)
		return 0;
	unindex(node);
	node->lookups = 1;
	return node->id;
}

void nodes_displace(uint64_t id, bool is_dead)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (!node)
		return;
	unindex_name(node);
	if (is_dead) {
		unindex(node);
		unwatch(node);
	}
}

bool nodes_watch(uint64_t id, const struct file *file)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (!node || node->watch)
		return false;
	node->watch = watches_add(file, id);
	if (node->watch && node->is_anchor)
		node->key = file->key;
	node->is_lost &= !node->watch;
	return node->watch != 0;
}

void nodes_unwatch(uint64_t id)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (node)
		unwatch(node);
}

bool nodes_count_lookup(uint64_t id, unsigned enough)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (!node || !node->watch || node->lookups_within == UINT8_MAX ||
	    ++node->lookups_within < enough)
		return false;
	node->lookups_within = UINT8_MAX;
	return true;
}

void nodes_note_listed(uint64_t id)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (node)
		node->lookups_within = UINT8_MAX;
}

bool nodes_count_open(uint64_t id, bool is_opening)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (node && !is_opening)
		node->opens -= node->opens > 0;
	return node && is_opening && node->opens++ == 0;
}

void nodes_move(const struct file *file, uint64_t parent, const char *name)
{
	FCVM_LOCK(&table_lock);
	struct node *node = find(&file->key);

	if (!node || set_name(node, slots_get(&by_id, parent), name) < 0)
		return;
	node->is_lost = false;
	/* The client's kernel moves a name's lease with it. */
	if (node->has_long_name && node->parent && !node->parent->watch)
		expiry_add_name(parent, name);
}

void nodes_unname(const struct file *file, uint64_t parent, const char *name)
{
	FCVM_LOCK(&table_lock);
	struct node *node = find(&file->key);

	if (!node)
		return;
	if (file->real.st_nlink == 0)
		unindex(node);
	else if (!is_named(node, slots_get(&by_id, parent), name))
		return;
	if (pin_count < handle_count + MAX_SPARE_PINS && leads_nowhere(file))
		pin(node, file);
	set_name(node, NULL, NULL);
}

int nodes_hold(uint64_t id, const struct file *file)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (!node)
		return -ESTALE;
	node->handles++;
	handle_count++;
	if (file && leads_nowhere(file))
		pin(node, file);
	return 0;
}

void nodes_release(uint64_t id)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	handle_count--;
	if (--node->handles > 0)
		return;
	node->is_mapped = false;
	if (node->parent || pin_count > handle_count + MAX_SPARE_PINS)
		unpin(node);
	free_if_unused(node);
}

void nodes_note_attributes(uint64_t id, const struct file *file)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (node)
		node->attributes_ns = file_change_time_ns(file);
}

void nodes_note_mapped(uint64_t id)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (node)
		node->is_mapped = true;
}

void nodes_note_long_name(uint64_t id)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (node)
		node->has_long_name = true;
}

void nodes_note_lost(uint64_t id)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (node)
		node->is_lost = true;
}

void nodes_note_edit(uint64_t id)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (node)
		node->attributes_ns = node->pages_ns = 0;
}

bool nodes_note_change(uint64_t id, const struct file *file)
{
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (!node || node->attributes_ns == 0 || node->attributes_ns == file_change_time_ns(file))
		return false;
	node->attributes_ns = 0;
	return true;
}

unsigned nodes_revalidate(uint64_t id, const struct file *file)
{
	int64_t changed_ns = file_change_time_ns(file);
	bool is_settled = file_is_settled(file);
	FCVM_LOCK(&table_lock);
	struct node *node = slots_get(&by_id, id);

	if (!node)
		return STALE_NOTHING;
	unsigned stale = (node->attributes_ns != changed_ns ? STALE_ATTRIBUTES : 0) |
			 (node->pages_ns != changed_ns && !node->is_mapped ? STALE_PAGES : 0);

	node->pages_ns = is_settled ? changed_ns : 0;
	return stale;
}

uint64_t nodes_highest(void)
{
	FCVM_LOCK(&table_lock);

	return slots_highest(&by_id);
}

struct node *nodes_get(uint64_t id)
{
	return slots_get(&by_id, id);
}

int nodes_open_by_path(const struct node *node, struct file *file)
{
	FCVM_AUTO_FREE char *path = NULL;

	return spell_path(node, &path) ?: follow(path, file);
}

int nodes_restore(const struct node *model, uint64_t parent_id, const char *name)
{
	struct node *parent = slots_get(&by_id, parent_id);
	struct node *node = model->id <= MAX_NODES ? malloc(sizeof(*node)) : NULL;
	AUTO_FILE(file);

	if (!node || (parent_id != 0 && !parent) || !slots_put(&by_id, model->id, node)) {
		free(node);
		return -EBADMSG;
	}
	*node = (struct node){ model->id, model->generation, model->key, .lookups = model->lookups,
			       .pin = -1 };
	last_generation = MAX(last_generation, node->generation);
	int r = set_name(node, parent, name);

	if (r == 0 && nodes_open_by_path(node, &file) == 0 && file.key.type == node->key.type) {
		node->key = file.key;
		tsearch(node, &by_key, compare);
	}
	return r == 0 && model->is_anchor ? nodes_anchor(node->id) : r;
}

int nodes_rebind(uint64_t id, const struct file *file)
{
	struct node *node = slots_get(&by_id, id);

	if (!node || node->parent || node->pin >= 0)
		return -EBADMSG;
	node->key = file->key;
	pin(node, file);
	return node->pin < 0 ? fcvm_errno() : 0;
}
