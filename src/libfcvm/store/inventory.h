/* All that the store holds at one moment, as objects, and which of them are in use. */
#pragma once

#include <limits.h>

#include "store/store.h"
#include "text/json.h"

enum fcvm_object_kind {
	FCVM_OBJECT_IMAGE,
	FCVM_OBJECT_VM,
	FCVM_OBJECT_SNAPSHOT,
	FCVM_OBJECT_CACHE,
	FCVM_OBJECT_VOLUME,
	FCVM_OBJECT_OTHER, /* a directory at the top, or "." for all that is in no other object */
	FCVM_OBJECT_KINDS,
};

/* What a prune makes of an object. The last three would go, but for the reason that they name. */
enum fcvm_fate {
	FCVM_FATE_STAYS,
	FCVM_FATE_GOES,
	FCVM_FATE_IS_NAMED,
	FCVM_FATE_HOLDS_VOLUMES,
	FCVM_FATE_STARTS_ON_BOOT,
};

struct fcvm_object {
	enum fcvm_object_kind kind;
	char name[NAME_MAX + 1];
	cJSON *record; /* as its listing has it, and with an image's "labels"; or NULL */
	bool is_active;
	enum fcvm_fate fate;

	/* Of a file that changes whenever the object is taken into use. */
	ino_t inode;
	int64_t changed_ns;
};

/*
 * Objects that have a file at first hand come before those that link to it: images, for example,
 * before VMs. All zeros is an empty one.
 */
struct fcvm_inventory {
	struct fcvm_object *items;
	size_t count;
};

int fcvm_inventory_take(const struct fcvm_store *store, struct fcvm_inventory *inventory,
			struct fcvm_error *err);
void fcvm_inventory_free(struct fcvm_inventory *inventory);

/* Returns NULL if there is none. */
struct fcvm_object *fcvm_inventory_find(const struct fcvm_inventory *inventory,
					enum fcvm_object_kind kind, const char *name);

/* True if a VM or a snapshot that is not to go was made from the image. */
bool fcvm_inventory_needs_image(const struct fcvm_inventory *inventory, const char *id);

/* Within the store. */
struct fcvm_object_path {
	char text[NAME_MAX + 32];
};
struct fcvm_object_path fcvm_object_path(const struct fcvm_object *object);

/* A member of the "config" in the record of a VM, a snapshot or a cache entry. */
const char *fcvm_object_setting(const struct fcvm_object *object, const char *key);

/* False if it has been used, replaced or removed since the inventory was taken. */
bool fcvm_object_is_untouched(const struct fcvm_store *store, const struct fcvm_object *object);

#define FCVM_AUTO_INVENTORY FCVM_CLEANUP(fcvm_inventory_free)
