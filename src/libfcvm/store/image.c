#include "store/image.h"

#include <stdio.h>
#include <string.h>

#include "core/io.h"
#include "disk/sparse.h"
#include "text/format.h"
#include "text/parse.h"

#define IMAGE_RECORD "image.json"
#define IMAGE_FORMAT 1
#define NAMES_RECORD "names.json"
#define NAMES_FORMAT 1
#define SHORTEST_ID 4

/* What a user's text stands for. */
struct match {
	char id[FCVM_DIGEST_LENGTH + 1];
	cJSON *name; /* the entry of the table that matched, or NULL if the text was an id */
};

static int load_names(const struct fcvm_store *store, cJSON **ret_record, struct fcvm_error *err)
{
	static const char *const members[] = { "names", "sources" };
	int r = fcvm_record_load(store->fd, NAMES_RECORD, NAMES_FORMAT, ret_record, err);

	if (r < 0 && r != -ENOENT)
		return r;
	if (r == -ENOENT)
		*ret_record = fcvm_record_new(NAMES_FORMAT);
	for (size_t i = 0; i < FCVM_COUNT(members); i++)
		if (!fcvm_json_get(*ret_record, members[i]) &&
		    !cJSON_AddObjectToObject(*ret_record, members[i]))
			return fcvm_fail_memory(err);
	return 0;
}

static cJSON *find_name(const cJSON *names, const char *prefix, const char *wanted)
{
	struct fcvm_reference reference;
	struct fcvm_error ignored;
	char text[sizeof(reference.name)];

	snprintf(text, sizeof(text), "%s%s", prefix, wanted);
	if (fcvm_reference_parse(text, &reference, &ignored) < 0)
		return NULL;
	cJSON *entry = fcvm_json_get(names, reference.name);

	return cJSON_IsString(entry) ? entry : NULL;
}

static int match_id(const struct fcvm_store *store, const char *prefix, struct match *match,
		    struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list ids = { 0 };

	int r = fcvm_list_dir(store->fd, FCVM_STORE_IMAGES, &ids);
	if (r < 0)
		return fcvm_fail_code(err, r, "list the images");
	for (size_t i = 0; i < ids.count; i++) {
		if (!fcvm_after_prefix(ids.items[i], prefix))
			continue;
		if (match->id[0])
			return fcvm_fail(err, -EINVAL,
					 "several images' ids start with %s; give more digits",
					 prefix);
		snprintf(match->id, sizeof(match->id), "%s", ids.items[i]);
	}
	return 0;
}

static int missing(const char *wanted, struct fcvm_error *err)
{
	if (strcmp(wanted, FCVM_BUILT_IN_IMAGE) == 0)
		return fcvm_fail(err, -ENOENT, "no image %s; `fcvm setup` makes it", wanted);
	return fcvm_fail(
		err, -ENOENT,
		"no image %s; `fcvm images` lists them, and `fcvm pull` or `fcvm load` adds one",
		wanted);
}

static int resolve(const struct fcvm_store *store, const cJSON *names, const char *wanted,
		   struct match *match, struct fcvm_error *err)
{
	const char *digits = fcvm_after_prefix(wanted, FCVM_DIGEST_PREFIX) ?: wanted;
	struct fcvm_reference reference;
	int r = 0;

	*match = (struct match){ .name = find_name(names, "", wanted)
						 ?: find_name(names, FCVM_LOCAL_PREFIX, wanted) };
	if (match->name)
		snprintf(match->id, sizeof(match->id), "%s", match->name->valuestring);
	else if (fcvm_is_hex(digits, SHORTEST_ID, FCVM_DIGEST_LENGTH))
		r = match_id(store, digits, match, err);
	else
		r = fcvm_reference_parse(wanted, &reference, err);
	return r == 0 && !match->id[0] ? missing(wanted, err) : r;
}

int fcvm_image_open_by_id(const struct fcvm_store *store, const char *id, struct fcvm_image *image,
			  struct fcvm_error *err)
{
	image->fd = fcvm_store_open_object(store, FCVM_STORE_IMAGES, id);
	if (image->fd < 0)
		return fcvm_fail_code(err, image->fd, "open image %.12s", id);
	snprintf(image->id, sizeof(image->id), "%s", id);
	int r = fcvm_record_load(image->fd, IMAGE_RECORD, IMAGE_FORMAT, &image->record, err);

	return r < 0 ? fcvm_fail_within(err, r, "image %.12s", id) : 0;
}

int fcvm_image_open(const struct fcvm_store *store, const char *wanted, struct fcvm_image *image,
		    struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *table = NULL;
	struct match match = { 0 };

	int r = load_names(store, &table, err);
	if (r == 0)
		r = resolve(store, fcvm_json_get(table, "names"), wanted, &match, err);
	if (r == 0 && match.name && !(image->name = strdup(match.name->string)))
		return fcvm_fail_memory(err);
	return r < 0 ? r : fcvm_image_open_by_id(store, match.id, image, err);
}

int fcvm_image_find_source(const struct fcvm_store *store, const char *wanted,
			   struct fcvm_list *ret, struct fcvm_error *err)
{
	FCVM_AUTO_IMAGE struct fcvm_image image = FCVM_IMAGE_INIT;
	FCVM_AUTO_JSON cJSON *table = NULL;
	struct match match = { 0 };

	int r = load_names(store, &table, err);
	if (r == 0)
		r = resolve(store, fcvm_json_get(table, "names"), wanted, &match, err);
	if (r == 0)
		r = fcvm_image_open_by_id(store, match.id, &image, err);
	if (r < 0 || !match.name || !fcvm_after_prefix(match.name->string, FCVM_LOCAL_PREFIX))
		return r;
	const char *source = cJSON_GetStringValue(
		fcvm_json_get(fcvm_json_get(table, "sources"), match.name->string));

	if (source && !*source)
		return 0;
	fcvm_list_add(ret, match.name->string);
	fcvm_list_add(ret, source ?: "unknown");
	return ret->failed ? fcvm_fail_memory(err) : 0;
}

void fcvm_image_close(struct fcvm_image *image)
{
	fcvm_close(&image->fd);
	cJSON_Delete(FCVM_TAKE(image->record));
	free(FCVM_TAKE(image->name));
}

const cJSON *fcvm_image_defaults(const struct fcvm_image *image)
{
	return fcvm_json_get(fcvm_json_get(image->record, "oci"), "config");
}

bool fcvm_image_exists(const struct fcvm_store *store, const char *id)
{
	FCVM_AUTO_CLOSE int fd = fcvm_store_open_object(store, FCVM_STORE_IMAGES, id);

	return fd >= 0;
}

bool fcvm_image_has_id(const char *id, const char *wanted)
{
	const char *digits = fcvm_after_prefix(wanted, FCVM_DIGEST_PREFIX) ?: wanted;

	return strlen(digits) >= SHORTEST_ID && fcvm_after_prefix(id, digits);
}

static int publish(struct fcvm_stage *stage, const char *id, const cJSON *members,
		   struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *record = fcvm_record_new(IMAGE_FORMAT);

	fcvm_json_set_text(record, "stored_at", fcvm_format_now().text);
	for (const cJSON *member = members->child; member; member = member->next)
		fcvm_json_set(record, member->string, cJSON_Duplicate(member, true));
	int r = fcvm_record_save(stage->fd, IMAGE_RECORD, record, false, err);
	if (r == 0)
		r = fcvm_stage_publish(stage, FCVM_STORE_IMAGES, id, true, err);
	return r == -EEXIST ? 0 : r;
}

static int commit(const struct fcvm_store *store, struct fcvm_stage *stage, const char *id,
		  const cJSON *members, const struct fcvm_list *names, const char *source,
		  struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *table = NULL;
	FCVM_AUTO_CLOSE int lock = fcvm_store_lock(store, FCVM_STORE_IMAGES, err);

	int r = lock < 0 ? lock : load_names(store, &table, err);
	if (r == 0 && stage)
		r = publish(stage, id, members, err);
	if (r < 0)
		return r;
	if (!fcvm_image_exists(store, id))
		return fcvm_fail(err, -ENOENT, "image %.12s was removed meanwhile; try again", id);

	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i];

		fcvm_json_set_text(fcvm_json_get(table, "names"), name, id);
		if (fcvm_after_prefix(name, FCVM_LOCAL_PREFIX))
			fcvm_json_set_text(fcvm_json_get(table, "sources"), name, source);
	}
	return fcvm_record_save(store->fd, NAMES_RECORD, table, true, err);
}

int fcvm_image_commit(const struct fcvm_store *store, struct fcvm_stage *stage, const char *id,
		      const cJSON *members, const struct fcvm_list *names, struct fcvm_error *err)
{
	return commit(store, stage, id, members, names, "", err);
}

int fcvm_image_tag(const struct fcvm_store *store, const char *id, const char *name,
		   const char *source, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	fcvm_list_add(&names, name);
	return names.failed ? fcvm_fail_memory(err)
			    : commit(store, NULL, id, NULL, &names, source, err);
}

static void names_of(const cJSON *names, const char *id, struct fcvm_list *list)
{
	const cJSON *entry;

	cJSON_ArrayForEach(entry, names)
		if (cJSON_IsString(entry) && strcmp(entry->valuestring, id) == 0)
			fcvm_list_add(list, entry->string);
	fcvm_list_sort(list);
}

/* An image that cannot be read is listed all the same, so that it can be found and removed. */
static cJSON *describe(const struct fcvm_store *store, const cJSON *names, const char *id)
{
	FCVM_AUTO_IMAGE struct fcvm_image image = FCVM_IMAGE_INIT;
	FCVM_AUTO_LIST struct fcvm_list own_names = { 0 };
	cJSON *description = cJSON_CreateObject();
	struct fcvm_error ignored;

	fcvm_image_open_by_id(store, id, &image, &ignored);
	const char *created = fcvm_json_text(fcvm_json_get(image.record, "oci"), "created");

	names_of(names, id, &own_names);
	fcvm_json_set_text(description, "id", id);
	fcvm_json_set_strings(description, "names", &own_names);
	fcvm_json_set_text(description, "created_at",
			   *created ? created : fcvm_json_text(image.record, "stored_at"));
	fcvm_json_set_number(description, "size_bytes",
			     fcvm_allocated_size(image.fd, FCVM_IMAGE_DISK));
	return description;
}

int fcvm_image_list(const struct fcvm_store *store, cJSON **ret_images, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list ids = { 0 };
	FCVM_AUTO_JSON cJSON *table = NULL;

	int r = load_names(store, &table, err);
	if (r < 0)
		return r;
	r = fcvm_list_dir(store->fd, FCVM_STORE_IMAGES, &ids);
	if (r < 0)
		return fcvm_fail_code(err, r, "list the images");

	*ret_images = cJSON_CreateArray();
	for (size_t i = 0; i < ids.count; i++)
		fcvm_json_append(*ret_images,
				 describe(store, fcvm_json_get(table, "names"), ids.items[i]));
	return fcvm_json_sort_newest_first(*ret_images) < 0 ? fcvm_fail_memory(err) : 0;
}

static bool has_other_tag(const struct fcvm_list *names, const char *dropped)
{
	for (size_t i = 0; i < names->count; i++)
		if (!strchr(names->items[i], '@') && strcmp(names->items[i], dropped) != 0)
			return true;
	return false;
}

int fcvm_image_remove(const struct fcvm_store *store, const char *wanted,
		      struct fcvm_list *ret_untagged, char ret_deleted[FCVM_DIGEST_LENGTH + 1],
		      struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *table = NULL;
	FCVM_AUTO_CLOSE int lock = fcvm_store_lock(store, FCVM_STORE_IMAGES, err);
	struct match match = { 0 };

	int r = lock < 0 ? lock : load_names(store, &table, err);
	cJSON *names = fcvm_json_get(table, "names");
	if (r == 0)
		r = resolve(store, names, wanted, &match, err);
	if (r < 0)
		return r;

	names_of(names, match.id, ret_untagged);
	bool keep = match.name && has_other_tag(ret_untagged, match.name->string);

	if (keep) {
		fcvm_list_free(ret_untagged);
		fcvm_list_add(ret_untagged, match.name->string);
	}
	for (size_t i = 0; i < ret_untagged->count; i++) {
		cJSON_DeleteItemFromObjectCaseSensitive(names, ret_untagged->items[i]);
		cJSON_DeleteItemFromObjectCaseSensitive(fcvm_json_get(table, "sources"),
							ret_untagged->items[i]);
	}
	snprintf(ret_deleted, sizeof(match.id), "%s", keep ? "" : match.id);

	/* The image goes first, since on a full disk that makes the room for the table. */
	r = keep ? 0 : fcvm_store_remove_locked(store, FCVM_STORE_IMAGES, match.id, err);
	return r < 0 ? r : fcvm_record_save(store->fd, NAMES_RECORD, table, true, err);
}
