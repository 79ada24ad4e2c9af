/*
 * The files of a stack of layers, in a snapshot's directory or a VM's. The lowest may be flat. A
 * layer never changes, so whoever builds on it holds a hard link, and needs nothing else to stay.
 */
#pragma once

#include "core/list.h"
#include "layer/table.h"

#define FCVM_FLAT_LAYER "memory"

/* A snapshot has no more. */
#define FCVM_MAX_STORED_LAYERS 8

/* A fork point has its VM's changes in several layers, so that it need not copy the older ones. */
#define FCVM_MAX_POINT_LAYERS 20
#define FCVM_MAX_CHANGE_LAYERS 6

/* A VM may have one layer more than its point, and its newest changes are one more. */
_Static_assert(FCVM_MAX_POINT_LAYERS + FCVM_MAX_CHANGE_LAYERS + 2 <= FCVM_MAX_LAYERS,
	       "a table holds all of a VM's layers");

struct fcvm_layer_name {
	char text[32];
};

/* That of a pack at this height. */
struct fcvm_layer_name fcvm_layer_name(size_t height);

bool fcvm_layers_are_valid(const struct fcvm_list *names, size_t most);

/* True if a VMM can map the one file as it is. */
bool fcvm_layers_are_flat(const struct fcvm_list *names);

/* Adds those from the height `lowest` up. */
int fcvm_layers_add(struct fcvm_table *memory, int dirfd, const struct fcvm_list *names,
		    size_t lowest, struct fcvm_error *err);

/* Links the lowest `count` into another directory. */
int fcvm_layers_link(const struct fcvm_list *names, size_t count, int from_dirfd, int to_dirfd);
