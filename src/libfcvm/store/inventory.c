#include "store/inventory.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/clock.h"
#include "core/io.h"
#include "store/image.h"
#include "store/snapshot.h"
#include "store/vmdir.h"
#include "store/volume.h"

static const char *const areas[FCVM_OBJECT_KINDS] = {
	[FCVM_OBJECT_IMAGE] = FCVM_STORE_IMAGES,       [FCVM_OBJECT_VM] = FCVM_STORE_VMS,
	[FCVM_OBJECT_SNAPSHOT] = FCVM_STORE_SNAPSHOTS, [FCVM_OBJECT_CACHE] = FCVM_STORE_CACHE,
	[FCVM_OBJECT_VOLUME] = FCVM_STORE_VOLUMES,     [FCVM_OBJECT_OTHER] = ".",
};

struct fcvm_object_path fcvm_object_path(const struct fcvm_object *object)
{
	struct fcvm_object_path path;

	snprintf(path.text, sizeof(path.text), "%s/%s", areas[object->kind], object->name);
	return path;
}

const char *fcvm_object_setting(const struct fcvm_object *object, const char *key)
{
	return fcvm_json_text(fcvm_json_get(object->record, "config"), key);
}

/* A VM leaves an image's directory alone, but links to its disk. */
static void stamp(const struct fcvm_store *store, struct fcvm_object *object)
{
	char path[PATH_MAX];
	struct stat status = { 0 };

	snprintf(path, sizeof(path), "%s%s", fcvm_object_path(object).text,
		 object->kind == FCVM_OBJECT_IMAGE ? "/" FCVM_IMAGE_DISK : "");
	fstatat(store->fd, path, &status, AT_SYMLINK_NOFOLLOW);
	object->inode = status.st_ino;
	object->changed_ns = status.st_ctim.tv_sec * FCVM_NS_PER_S + status.st_ctim.tv_nsec;
}

bool fcvm_object_is_untouched(const struct fcvm_store *store, const struct fcvm_object *object)
{
	struct fcvm_object now = *object;

	stamp(store, &now);
	return now.inode == object->inode && now.changed_ns == object->changed_ns;
}

/* Takes `record`. */
static void add(struct fcvm_buffer *objects, enum fcvm_object_kind kind, const char *name,
		cJSON *record)
{
	struct fcvm_object object = { kind, .record = record };

	snprintf(object.name, sizeof(object.name), "%s", name);
	fcvm_buffer_append(objects, &object, sizeof(object));
	if (objects->failed)
		cJSON_Delete(record);
}

static int add_listing(const struct fcvm_store *store, enum fcvm_object_kind kind,
		       struct fcvm_buffer *objects, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *records = NULL;
	const char *name_key = "tag";
	int r;

	if (kind == FCVM_OBJECT_IMAGE) {
		name_key = "id";
		r = fcvm_image_list(store, &records, err);
	} else if (kind == FCVM_OBJECT_VM) {
		name_key = "name";
		r = fcvm_vmdir_list(store, &records, err);
	} else {
		r = fcvm_snapshot_list_area(store, areas[kind], &records, err);
	}
	for (cJSON *record; r == 0 && (record = cJSON_DetachItemFromArray(records, 0));)
		add(objects, kind, fcvm_json_text(record, name_key), record);
	return r;
}

static int add_volumes(const struct fcvm_store *store, struct fcvm_buffer *objects,
		       struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	int r = fcvm_list_dir(store->fd, FCVM_STORE_VOLUMES, &names);
	if (r < 0 && r != -ENOENT)
		return fcvm_fail_code(err, r, "list the volumes");
	for (size_t i = 0; i < names.count; i++) {
		cJSON *record = NULL;

		if (fcvm_volume_describe(store, names.items[i], &record, err) != -ENOENT)
			add(objects, FCVM_OBJECT_VOLUME, names.items[i], record);
	}
	return 0;
}

static bool is_area(const char *name)
{
	for (size_t i = 0; i < FCVM_COUNT(areas); i++)
		if (strcmp(name, areas[i]) == 0)
			return true;
	return false;
}

/* Either the directories that borrow other objects' files, or those that do not. */
static void add_others(const struct fcvm_store *store, const struct fcvm_list *names, bool borrow,
		       struct fcvm_buffer *objects)
{
	struct stat status;

	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i];
		bool borrows =
			strcmp(name, FCVM_STORE_TMP) == 0 || strcmp(name, FCVM_STORE_SERVERS) == 0;

		if (borrows == borrow && !is_area(name) &&
		    fstatat(store->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISDIR(status.st_mode))
			add(objects, FCVM_OBJECT_OTHER, name, NULL);
	}
}

static int add_all(const struct fcvm_store *store, struct fcvm_buffer *objects,
		   struct fcvm_error *err)
{
	static const enum fcvm_object_kind linkers[] = { FCVM_OBJECT_CACHE, FCVM_OBJECT_SNAPSHOT,
							 FCVM_OBJECT_VM };
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	int r = fcvm_list_dir(store->fd, ".", &names);
	if (r < 0)
		return fcvm_fail_code(err, r, "list %s", store->path);
	r = add_listing(store, FCVM_OBJECT_IMAGE, objects, err) ?: add_volumes(store, objects, err);
	add_others(store, &names, false, objects);
	for (size_t i = 0; i < FCVM_COUNT(linkers) && r == 0; i++)
		r = add_listing(store, linkers[i], objects, err);
	add_others(store, &names, true, objects);
	add(objects, FCVM_OBJECT_OTHER, ".", NULL);
	return r == 0 && objects->failed ? fcvm_fail_memory(err) : r;
}

bool fcvm_inventory_needs_image(const struct fcvm_inventory *inventory, const char *id)
{
	for (size_t i = 0; i < inventory->count; i++) {
		const struct fcvm_object *user = &inventory->items[i];

		if ((user->kind == FCVM_OBJECT_VM || user->kind == FCVM_OBJECT_SNAPSHOT) &&
		    user->fate != FCVM_FATE_GOES &&
		    strcmp(fcvm_object_setting(user, "image_id"), id) == 0)
			return true;
	}
	return false;
}

static bool has_clone(const struct fcvm_inventory *inventory, const char *tag)
{
	for (size_t i = 0; i < inventory->count; i++)
		if (inventory->items[i].kind == FCVM_OBJECT_VM &&
		    strcmp(fcvm_object_setting(&inventory->items[i], "snapshot_name"), tag) == 0)
			return true;
	return false;
}

/* A snapshot that cannot be read may need any volume. */
static bool needs_volume(const struct fcvm_store *store, const struct fcvm_inventory *inventory,
			 const char *name)
{
	FCVM_AUTO_LIST struct fcvm_list tags = { 0 };
	struct fcvm_error ignored;

	for (size_t i = 0; i < inventory->count; i++)
		if (inventory->items[i].kind == FCVM_OBJECT_VM &&
		    fcvm_volume_is_needed_by(inventory->items[i].record, name))
			return true;
	return fcvm_snapshot_list_users(store, name, &tags, &ignored) < 0 || tags.count > 0;
}

static bool is_entry_in_use(const struct fcvm_store *store, const char *key)
{
	FCVM_AUTO_CLOSE int fd = fcvm_store_open_object(store, FCVM_STORE_CACHE, key);

	return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0;
}

static bool is_active(const struct fcvm_store *store, const struct fcvm_inventory *inventory,
		      const struct fcvm_object *object)
{
	switch (object->kind) {
	case FCVM_OBJECT_IMAGE:
		return fcvm_inventory_needs_image(inventory, object->name);
	case FCVM_OBJECT_VM:
		return fcvm_vm_record_status(object->record) != FCVM_VM_EXITED &&
		       fcvm_vm_record_status(object->record) != FCVM_VM_CREATED;
	case FCVM_OBJECT_SNAPSHOT:
		return has_clone(inventory, object->name);
	case FCVM_OBJECT_CACHE:
		return is_entry_in_use(store, object->name);
	case FCVM_OBJECT_VOLUME:
		return fcvm_json_flag(object->record, "in_use") ||
		       needs_volume(store, inventory, object->name);
	default:
		return false;
	}
}

static void add_image_labels(const struct fcvm_store *store, const struct fcvm_object *object)
{
	FCVM_AUTO_IMAGE struct fcvm_image image = FCVM_IMAGE_INIT;
	struct fcvm_error ignored;

	if (fcvm_image_open(store, object->name, &image, &ignored) == 0)
		fcvm_json_set(object->record, "labels",
			      cJSON_Duplicate(fcvm_json_get(fcvm_image_defaults(&image), "Labels"),
					      true));
}

int fcvm_inventory_take(const struct fcvm_store *store, struct fcvm_inventory *inventory,
			struct fcvm_error *err)
{
	struct fcvm_buffer objects = { 0 };

	int r = add_all(store, &objects, err);

	inventory->items = (void *)objects.storage;
	inventory->count = objects.length / sizeof(*inventory->items);
	for (size_t i = 0; i < inventory->count && r == 0; i++) {
		struct fcvm_object *object = &inventory->items[i];

		stamp(store, object);
		object->is_active = is_active(store, inventory, object);
		if (object->kind == FCVM_OBJECT_IMAGE)
			add_image_labels(store, object);
	}
	return r;
}

void fcvm_inventory_free(struct fcvm_inventory *inventory)
{
	for (size_t i = 0; i < inventory->count; i++)
		cJSON_Delete(inventory->items[i].record);
	free(FCVM_TAKE(inventory->items));
	inventory->count = 0;
}

struct fcvm_object *fcvm_inventory_find(const struct fcvm_inventory *inventory,
					enum fcvm_object_kind kind, const char *name)
{
	for (size_t i = 0; i < inventory->count; i++)
		if (inventory->items[i].kind == kind && strcmp(inventory->items[i].name, name) == 0)
			return &inventory->items[i];
	return NULL;
}
