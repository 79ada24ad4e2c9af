#include "recheck.h"

#include <sys/inotify.h>

#include "expiry.h"
#include "nodes.h"
#include "replay.h"

static bool is_watched(uint64_t id)
{
	struct node node;

	return nodes_copy(id, &node) && node.watch;
}

/* A node that is open is found by its descriptor, wherever the host has put it. */
static bool is_in_place(const struct node *node, struct file *file)
{
	return nodes_open_by_name(node->id, file) == 0 &&
	       (node->is_anchor ? file->key.type == node->key.type
				: inode_key_compare(&file->key, &node->key) == 0);
}

/* What is done to it now may be outside the volume, and so is not for the client to hear of. */
static void give_up(const struct node *node)
{
	nodes_unwatch(node->id);
	if (!S_ISDIR(node->key.type)) {
		expiry_add_attributes(node->id);
		return;
	}
	expiry_add_listing(node->id);
	if (node->watch)
		expiry_add_all_unused();
}

void recheck_node(uint64_t id, bool is_loud)
{
	struct node node;
	struct node_name name;
	AUTO_FILE(file);

	if (!nodes_copy(id, &node) || node.is_lost)
		return;
	bool has_name = nodes_name(id, &name);

	if (!node.watch && !node.has_long_name)
		return;
	if (has_name ? !is_in_place(&node, &file) : nodes_open(id, &file) < 0) {
		nodes_note_lost(id);
		give_up(&node);
		if (has_name)
			expiry_add_name(name.parent, name.text);
		return;
	}
	if (node.is_anchor && inode_key_compare(&file.key, &node.key) != 0) {
		give_up(&node);
		nodes_watch(id, &file);
	}
	if (!nodes_note_change(id, &file))
		return;
	(S_ISDIR(node.key.type) ? expiry_add_listing : expiry_add_attributes)(id);
	if (is_loud && has_name)
		replay_add_change(name.parent, name.text,
				  S_ISDIR(node.key.type) ? IN_ATTRIB : IN_MODIFY | IN_CLOSE_WRITE);
}

void recheck_watch_again(uint64_t id)
{
	AUTO_FILE(file);

	if (nodes_open(id, &file) == 0)
		nodes_watch(id, &file);
}

void recheck_name_again(uint64_t id)
{
	struct node node;
	struct node_name name;
	AUTO_FILE(file);

	if (!nodes_copy(id, &node) || node.is_anchor || !nodes_name(id, &name))
		return;
	if (is_watched(name.parent) && is_in_place(&node, &file))
		nodes_note_long_name(id);
	else
		expiry_add_name(name.parent, name.text);
}
