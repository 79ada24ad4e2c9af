/*
 * The files that the client knows of. A node is a name in a parent, and is found anew from the root
 * for each request. So it takes no descriptor, it cannot lead outside the root whatever is moved,
 * and it means something to a server that is restored elsewhere. If its path has come to name
 * another file, the client hears ESTALE and looks again.
 *
 * Only a node that is open, or that has lost its name, is pinned by a descriptor.
 *
 * When a name comes to mean another node or none, the client's kernel drops all that is mounted on
 * it or beneath. So the nodes on the way to a mount are anchors: each stands for whatever has its
 * name, and stays even if nothing does.
 */
#pragma once

#include <limits.h>
#include <pthread.h>

#include "file.h"

#define MAX_NODES (1 << 22)

struct node {
	uint64_t id, generation;
	struct inode_key key;
	struct node *parent; /* NULL for the root, and once it has lost its name */
	char *name;
	uint64_t lookups;  /* that the client has not forgotten */
	uint32_t children; /* nodes that name it as their parent */
	uint32_t handles;
	int pin;
	bool is_anchor;

	/* The times of change that the client's attributes and pages are known to be of, or 0. */
	int64_t attributes_ns, pages_ns;
	bool is_mapped; /* the client writes to it through its page cache */

	int watch;		/* or 0 */
	uint32_t opens;		/* by anyone on the host, as far as the watch has told */
	uint8_t lookups_within; /* until it has been listed, and then UINT8_MAX */
	bool has_long_name;	/* the client may keep its name until it is told */
	bool has_had_names;	/* more than one, of which the server knows only the last */
	bool is_lost;		/* the client has been told that it is not in its place */
};

struct node_name {
	uint64_t parent;
	char text[NAME_MAX + 1];
};

/* Takes the descriptor of `file`, which becomes the root. */
int nodes_init(struct file *file);

/* Fails with -ESTALE if its file has gone, or for an anchor with -ENOENT. */
int nodes_open(uint64_t id, struct file *file);

/* Whatever has its path now, even if the node is pinned. */
int nodes_open_by_name(uint64_t id, struct file *file);

/* The node that last had this name, or 0. */
uint64_t nodes_find(uint64_t parent, const char *name);

/* False if it has none. */
bool nodes_name(uint64_t id, struct node_name *ret_name);

/* False if there is none. The copy's pointers are not to be followed. */
bool nodes_copy(uint64_t id, struct node *ret_node);

/* From the root; NULL for that, and for a node with no name. The caller frees it. */
char *nodes_path(uint64_t id);

/* Makes anchors of a node and those above it. They are never forgotten. */
int nodes_anchor(uint64_t id);
bool nodes_find_anchor(uint64_t parent, const char *name, struct node *ret_node);

/* Adds a lookup of `file`, whose name may be NULL. Returns a copy of its node. */
int nodes_enter(uint64_t parent, const char *name, const struct file *file, struct node *ret_node);
void nodes_forget(uint64_t id, uint64_t lookups);

/* Adds a lookup of a node that has one, or of a new one that stands for no file. 0 on failure. */
uint64_t nodes_retain(uint64_t id);
uint64_t nodes_invent(mode_t type);

/* The host has taken its name. It keeps its path, but is not found by that, nor if dead at all. */
void nodes_displace(uint64_t id, bool is_dead);

/* True if the watch is new. `file` must be the node's. */
bool nodes_watch(uint64_t id, const struct file *file);
void nodes_unwatch(uint64_t id);

/* Counts a lookup in a watched directory. True once, when there have been `enough`. */
bool nodes_count_lookup(uint64_t id, unsigned enough);
void nodes_note_listed(uint64_t id);

/* Counts an opening or a closing. True if it has just come to be open. */
bool nodes_count_open(uint64_t id, bool is_opening);

/* Call after a change to the host's directory. `file` may be one that has no node. */
void nodes_move(const struct file *file, uint64_t parent, const char *name);
void nodes_unname(const struct file *file, uint64_t parent, const char *name);

/* A rename holds this for writing, so that nobody finds a path that is about to change. */
extern pthread_rwlock_t nodes_paths;

/* Counts the node's handles. `file` may be NULL. */
int nodes_hold(uint64_t id, const struct file *file);
void nodes_release(uint64_t id);

enum staleness {
	STALE_NOTHING = 0,
	STALE_ATTRIBUTES = 1,
	STALE_PAGES = 2,
};

void nodes_note_attributes(uint64_t id, const struct file *file);
void nodes_note_mapped(uint64_t id);
void nodes_note_long_name(uint64_t id);
void nodes_note_lost(uint64_t id);

/* Another has changed it, though perhaps not its times. */
void nodes_note_edit(uint64_t id);

/* True, once, if the client's attributes are not those of `file`. */
bool nodes_note_change(uint64_t id, const struct file *file);

/* Says what the client must drop to see `file` as it is, and takes it that it does. */
unsigned nodes_revalidate(uint64_t id, const struct file *file);

/* For saving and restoring, while no request is served. */
uint64_t nodes_highest(void);
struct node *nodes_get(uint64_t id);
int nodes_open_by_path(const struct node *node, struct file *file);

/* Makes a node with the model's numbers, for whatever has that name now. */
int nodes_restore(const struct node *model, uint64_t parent, const char *name);

/* Makes the nameless node stand for `file`. */
int nodes_rebind(uint64_t id, const struct file *file);
