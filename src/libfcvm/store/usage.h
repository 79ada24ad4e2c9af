/* The room that objects take. They share files by hard links, so it is counted by inode. */
#pragma once

#include "store/inventory.h"

/* All but the last are bytes. */
struct fcvm_usage {
	int64_t size; /* each of its files once */
	int64_t own;  /* those that have no link elsewhere, in the store or outside it */

	/* Those that no earlier object has. Over all objects, these add up to the whole. */
	int64_t charged;
	int64_t reclaimable; /* of those, the ones that go if all objects meet their fates */

	int64_t missed_directories;
};

/* Fills in one of `usages` for each object. A directory that an earlier one has is left out. */
int fcvm_usage_measure(const struct fcvm_store *store, const struct fcvm_object *objects,
		       size_t count, struct fcvm_usage *usages, struct fcvm_error *err);
