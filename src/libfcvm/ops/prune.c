#include "ops/prune.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "core/io.h"
#include "disk/sparse.h"
#include "store/cache.h"
#include "store/image.h"
#include "store/restart.h"
#include "store/timed_lock.h"
#include "store/usage.h"
#include "store/vmdir.h"
#include "store/volume.h"

/* Listings hold a lock for a moment. Whoever holds it for longer is using the object. */
#define LOCK_LIMIT_MS 500

static int lock_if_untouched(const struct fcvm_store *store, const struct fcvm_object *object,
			     int fd)
{
	return fcvm_object_is_untouched(store, object) &&
			       fcvm_lock_within(fd, LOCK_EX, LOCK_LIMIT_MS) == 0 &&
			       fcvm_object_is_untouched(store, object)
		       ? 0
		       : -EBUSY;
}

static int remove_vm(const struct fcvm_store *store, const struct fcvm_object *object,
		     struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;

	int r = fcvm_vmdir_open(store, object->name, &vm, err)
			?: lock_if_untouched(store, object, vm.fd);
	if (r < 0)
		return r;
	/* The inventory read the record a moment before it looked at the directory. */
	if (strcmp(fcvm_json_text(vm.record, "vm_id"), fcvm_json_text(object->record, "vm_id")) !=
		    0 ||
	    fcvm_json_number(vm.record, "start_count") !=
		    fcvm_json_number(object->record, "start_count") ||
	    fcvm_restart_is_armed(vm.fd))
		return -EBUSY;
	fcvm_vmdir_tidy(vm.fd);
	return fcvm_vmdir_remove(store, vm.name, vm.fd, vm.record, err);
}

static int remove_entry(const struct fcvm_store *store, const struct fcvm_object *object,
			struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = fcvm_store_open_object(store, FCVM_STORE_CACHE, object->name);

	if (fd < 0)
		return fcvm_fail_code(err, fd, "open cache entry %s", object->name);
	return lock_if_untouched(store, object, fd)
		       ?: fcvm_store_remove(store, FCVM_STORE_CACHE, object->name, fd, err);
}

static int remove_image(const struct fcvm_store *store, const char *id, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list untagged = { 0 };
	char deleted[FCVM_DIGEST_LENGTH + 1];

	int r = fcvm_image_remove(store, id, &untagged, deleted, err);
	if (r == 0)
		fcvm_cache_forget_image(store, id);
	return r;
}

static int remove_object(const struct fcvm_store *store, const struct fcvm_object *object,
			 struct fcvm_error *err)
{
	if (object->kind == FCVM_OBJECT_VM)
		return remove_vm(store, object, err);
	if (object->kind == FCVM_OBJECT_CACHE)
		return remove_entry(store, object, err);
	if (object->kind == FCVM_OBJECT_IMAGE)
		return remove_image(store, object->name, err);
	return fcvm_object_is_untouched(store, object)
		       ? fcvm_volume_discard(store, object->name, err)
		       : -EBUSY;
}

/* Each is measured just before it goes, so a shared file counts for the last that has it. */
static void remove_kind(struct fcvm_prune *prune, const struct fcvm_inventory *chosen,
			enum fcvm_object_kind kind)
{
	for (size_t i = 0; i < chosen->count; i++) {
		const struct fcvm_object *object = &chosen->items[i];
		struct fcvm_usage usage;
		struct fcvm_error err;

		if (object->kind != kind || object->fate != FCVM_FATE_GOES)
			continue;
		int r = fcvm_usage_measure(prune->store, object, 1, &usage, &err)
				?: remove_object(prune->store, object, &err);
		if (r == -ENOENT)
			continue;
		prune->freed_bytes += r == 0 ? usage.own : 0;
		prune->has_failed |= r < 0 && r != -EBUSY;
		prune->report(object, r, &err);
	}
}

/* Nothing is said of one that another has removed. */
static void spare(const struct fcvm_prune *prune, struct fcvm_object *object)
{
	object->fate = FCVM_FATE_STAYS;
	if (fcvm_vmdir_has(prune->store->fd, fcvm_object_path(object).text))
		prune->report(object, -EBUSY, NULL);
}

static bool is_renamed(const struct fcvm_object *before, const struct fcvm_object *now)
{
	return now->kind == FCVM_OBJECT_IMAGE &&
	       !cJSON_Compare(fcvm_json_get(before->record, "names"),
			      fcvm_json_get(now->record, "names"), true);
}

/* An image has no lock. It may have gained a tag or a VM, or a VM that was to go may have stayed.
 */
static int decide_again(const struct fcvm_prune *prune, struct fcvm_inventory *chosen,
			struct fcvm_error *err)
{
	FCVM_AUTO_INVENTORY struct fcvm_inventory now = { 0 };
	struct fcvm_prune_order order = *prune->order;

	int r = fcvm_inventory_take(prune->store, &now, err);
	if (r < 0)
		return r;
	order.vms = false;
	fcvm_fates_decide(&now, &order);
	for (size_t i = 0; i < chosen->count; i++) {
		struct fcvm_object *object = &chosen->items[i];

		if (object->fate != FCVM_FATE_GOES ||
		    (object->kind != FCVM_OBJECT_IMAGE && object->kind != FCVM_OBJECT_CACHE))
			continue;
		const struct fcvm_object *same =
			fcvm_inventory_find(&now, object->kind, object->name);

		if (!same || same->fate != FCVM_FATE_GOES || is_renamed(object, same))
			spare(prune, object);
	}
	return 0;
}

/* What interrupted pulls and pushes would resume from. One that is under way holds its file. */
static void remove_transfers(struct fcvm_prune *prune)
{
	FCVM_AUTO_CLOSE int area = fcvm_open_dir(prune->store->fd, FCVM_STORE_TRANSFERS);
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	if (area < 0 || fcvm_list_dir(area, ".", &names) < 0)
		return;
	for (size_t i = 0; i < names.count; i++) {
		FCVM_AUTO_CLOSE int fd = openat(area, names.items[i], O_RDONLY | O_CLOEXEC);
		int64_t size = fcvm_allocated_size(area, names.items[i]);

		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 &&
		    unlinkat(area, names.items[i], 0) == 0)
			prune->freed_bytes += size;
	}
}

int fcvm_prune_carry_out(struct fcvm_prune *prune, struct fcvm_inventory *chosen,
			 struct fcvm_error *err)
{
	/* This comes first, since removing a VM touches its image. */
	for (size_t i = 0; i < chosen->count; i++)
		if (chosen->items[i].fate == FCVM_FATE_GOES &&
		    !fcvm_object_is_untouched(prune->store, &chosen->items[i]))
			spare(prune, &chosen->items[i]);
	remove_kind(prune, chosen, FCVM_OBJECT_VM);
	remove_kind(prune, chosen, FCVM_OBJECT_VOLUME);
	int r = prune->order->images || prune->order->cache ? decide_again(prune, chosen, err) : 0;
	if (r < 0)
		return r;
	remove_kind(prune, chosen, FCVM_OBJECT_CACHE);
	remove_kind(prune, chosen, FCVM_OBJECT_IMAGE);
	if (prune->order->images)
		remove_transfers(prune);
	return 0;
}
