/* What every command that prunes prints. */
#pragma once

#include "store/fate.h"

/* "container", "cache entry" and so on. */
const char *cli_object_noun(const struct fcvm_object *object);

/* An image's first name, or else the start of a digest; any other object's name. */
struct cli_object_title {
	char text[NAME_MAX + 1];
};
struct cli_object_title cli_object_title(const struct fcvm_object *object);

/* Removes what is to go, and prints that, what was spared and the total. Returns an exit status. */
int cli_prune(const struct fcvm_store *store, const struct fcvm_prune_order *order,
	      struct fcvm_inventory *chosen, struct fcvm_error *err);

/* Removes the networks that pass and that no VM is in, and prints them. Returns an exit status. */
int cli_prune_networks(const struct fcvm_store *store, const struct fcvm_prune_filter *filter);
