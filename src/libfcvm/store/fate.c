#include "store/fate.h"

#include <string.h>

#include "store/image.h"
#include "text/format.h"
#include "text/mount.h"

static bool passes(const struct fcvm_prune_order *order, const struct fcvm_object *object,
		   const cJSON *labelled)
{
	return fcvm_prune_filter_passes(&order->filter,
					fcvm_json_text(object->record, "created_at"),
					fcvm_json_get(labelled, "labels"));
}

static bool may_hold_volumes(const cJSON *config)
{
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts mounts = { 0 };
	struct fcvm_error ignored;

	if (fcvm_mounts_from_json(fcvm_json_get(config, "mounts"), &mounts, &ignored) < 0)
		return true;
	for (size_t i = 0; i < mounts.count; i++)
		if (mounts.items[i].kind == FCVM_MOUNT_ANONYMOUS || mounts.items[i].is_copy)
			return true;
	return false;
}

/* If a record cannot be read, neither can a label that was meant to protect the object. */
static enum fcvm_fate fate_of_vm(const struct fcvm_object *vm, const struct fcvm_prune_order *order)
{
	const cJSON *config = fcvm_json_get(vm->record, "config");

	if (!order->vms || vm->is_active || !config || !passes(order, vm, config))
		return FCVM_FATE_STAYS;
	/* After a reboot, a service looks stopped until its unit has started it. */
	if (fcvm_json_flag(vm->record, "should_start_on_boot"))
		return FCVM_FATE_STARTS_ON_BOOT;
	return !order->vms_with_volumes && may_hold_volumes(config) ? FCVM_FATE_HOLDS_VOLUMES
								    : FCVM_FATE_GOES;
}

static enum fcvm_fate fate_of_volume(const struct fcvm_object *volume,
				     const struct fcvm_prune_order *order)
{
	if (!order->volumes || volume->is_active || !volume->record ||
	    !passes(order, volume, volume->record))
		return FCVM_FATE_STAYS;
	return order->named_volumes ? FCVM_FATE_GOES : FCVM_FATE_IS_NAMED;
}

static bool has_protecting_name(const cJSON *image, bool tags_protect)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	fcvm_json_strings(image, "names", &names);
	for (size_t i = 0; i < names.count; i++)
		if (tags_protect ? !strchr(names.items[i], '@')
				 : strcmp(fcvm_reference_familiar(names.items[i]),
					  FCVM_BUILT_IN_IMAGE) == 0)
			return true;
	return names.failed;
}

static bool image_goes(const struct fcvm_inventory *inventory, const struct fcvm_object *image,
		       const struct fcvm_prune_order *order)
{
	return order->images && !has_protecting_name(image->record, !order->tagged_images) &&
	       passes(order, image, image->record) &&
	       !fcvm_inventory_needs_image(inventory, image->name);
}

/* An entry has no labels, and its age is that of its last use. */
static bool entry_goes(const struct fcvm_inventory *inventory, const struct fcvm_object *entry,
		       const struct fcvm_prune_order *order)
{
	const struct fcvm_object *image = fcvm_inventory_find(
		inventory, FCVM_OBJECT_IMAGE, fcvm_object_setting(entry, "image_id"));

	if (entry->is_active)
		return false;
	if (image && image->fate == FCVM_FATE_GOES)
		return true;
	return order->cache &&
	       fcvm_prune_filter_passes(&order->filter, fcvm_format_time(entry->changed_ns).text,
					NULL);
}

void fcvm_fates_decide(struct fcvm_inventory *inventory, const struct fcvm_prune_order *order)
{
	struct fcvm_object *end = inventory->items + inventory->count;

	for (struct fcvm_object *object = inventory->items; object < end; object++)
		if (object->kind == FCVM_OBJECT_VM)
			object->fate = fate_of_vm(object, order);
		else if (object->kind == FCVM_OBJECT_VOLUME)
			object->fate = fate_of_volume(object, order);
	/* Images come before the cache's entries. */
	for (struct fcvm_object *object = inventory->items; object < end; object++)
		if ((object->kind == FCVM_OBJECT_IMAGE && image_goes(inventory, object, order)) ||
		    (object->kind == FCVM_OBJECT_CACHE && entry_goes(inventory, object, order)))
			object->fate = FCVM_FATE_GOES;
}
