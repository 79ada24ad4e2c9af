#include "ancestry.h"

#include <string.h>

#include "core/io.h"
#include "manifest.h"

static bool starts_with(const cJSON *whole, const cJSON *start)
{
	const cJSON *next = cJSON_GetArrayItem(whole, 0), *item;

	cJSON_ArrayForEach(item, start) {
		if (!cJSON_Compare(item, next, true))
			return false;
		next = next->next;
	}
	return true;
}

static int count_shared_layers(const struct fcvm_store *store, const char *id, const cJSON *config)
{
	FCVM_AUTO_IMAGE struct fcvm_image image = FCVM_IMAGE_INIT;
	struct fcvm_error ignored;

	if (fcvm_image_open_by_id(store, id, &image, &ignored) < 0 ||
	    !fcvm_json_flag(image.record, "diff_ids_checked"))
		return 0;
	const cJSON *own = config_diff_ids(fcvm_json_get(image.record, "oci"));

	return starts_with(config_diff_ids(config), own) ? cJSON_GetArraySize(own) : 0;
}

void ancestry_find_bases(const struct fcvm_store *store, const cJSON *config, struct fcvm_list *ids)
{
	FCVM_AUTO_LIST struct fcvm_list all = { 0 };

	fcvm_list_dir(store->fd, FCVM_STORE_IMAGES, &all);
	FCVM_AUTO_FREE int *counts = calloc(all.count + 1, sizeof(*counts));

	if (!counts)
		return;
	for (size_t i = 0; i < all.count; i++)
		counts[i] = count_shared_layers(store, all.items[i], config);
	for (int count = cJSON_GetArraySize(config_diff_ids(config)); count > 0; count--)
		for (size_t i = 0; i < all.count; i++)
			if (counts[i] == count && !fcvm_list_has(ids, all.items[i]))
				fcvm_list_add(ids, all.items[i]);
}

static void add_with_bases(const struct fcvm_store *store, const struct fcvm_image *image,
			   struct fcvm_list *ids)
{
	if (!fcvm_list_has(ids, image->id))
		fcvm_list_add(ids, image->id);
	ancestry_find_bases(store, fcvm_json_get(image->record, "oci"), ids);
}

void ancestry_list(const struct fcvm_store *store, const struct fcvm_image *image,
		   struct fcvm_list *ids)
{
	FCVM_AUTO_LIST struct fcvm_list ancestors = { 0 };
	struct fcvm_error ignored;

	add_with_bases(store, image, ids);
	fcvm_json_strings(image->record, "ancestors", &ancestors);
	for (size_t i = 0; i < ancestors.count; i++) {
		FCVM_AUTO_IMAGE struct fcvm_image ancestor = FCVM_IMAGE_INIT;

		if (fcvm_image_open_by_id(store, ancestors.items[i], &ancestor, &ignored) == 0)
			add_with_bases(store, &ancestor, ids);
	}
}

/* All are named, and not only the parent, since those in between are often removed. */
cJSON *ancestry_describe_child(const struct fcvm_store *store, const char *id)
{
	FCVM_AUTO_IMAGE struct fcvm_image parent = FCVM_IMAGE_INIT;
	cJSON *ancestors = array_of(cJSON_CreateString(id));
	struct fcvm_error ignored;
	const cJSON *older;

	fcvm_image_open_by_id(store, id, &parent, &ignored);
	cJSON_ArrayForEach(older, fcvm_json_get(parent.record, "ancestors"))
		if (fcvm_image_exists(store, cJSON_GetStringValue(older) ?: ""))
			fcvm_json_append(ancestors, cJSON_Duplicate(older, false));
	return ancestors;
}
