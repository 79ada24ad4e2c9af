/*
 * Listings for a client that does not open directories, which saves it two requests for each. With
 * no descriptor to keep a reader's place, the host's positions would mean nothing. So names are in
 * the order of their hashes, and a position is a hash: it holds whatever is added or removed, and
 * in any copy.
 */
#pragma once

#include "file.h"

struct catalog_entry {
	int64_t position; /* of what follows it */
	uint64_t number;
	size_t name_at;
	uint8_t type; /* as in a dirent */
};

/* Returns false if it has no room for the entry. */
typedef bool catalog_visitor(void *context, const char *name, const struct catalog_entry *entry);

/* Visits the entries of the node's directory, from `position` on. From 0 it is read anew. */
int catalog_walk(uint64_t node, const struct file *directory, int64_t position,
		 catalog_visitor *visit, void *context);
