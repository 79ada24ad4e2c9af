#include "origin.h"

#include <string.h>

#include "cli/report.h"

#define ORIGINS_RECORD "origins.json"
#define ORIGINS_FORMAT 1
#define MAX_REPOSITORIES 4
#define MAX_ORIGIN_SIZE FCVM_MIB

int origin_init(struct origin *origin, const char *manifest_text, const char *config_text,
		struct fcvm_error *err)
{
	if (!manifest_text || !config_text)
		return fcvm_fail_memory(err);
	*origin = (struct origin){ strdup(manifest_text), strdup(config_text),
				   cJSON_Parse(manifest_text), cJSON_Parse(config_text) };
	if (!origin->manifest_text || !origin->config_text)
		return fcvm_fail_memory(err);
	return config_check(origin->config,
			    (size_t)cJSON_GetArraySize(fcvm_json_get(origin->manifest, "layers")),
			    err);
}

void origin_free(struct origin *origin)
{
	free(origin->manifest_text);
	free(origin->config_text);
	cJSON_Delete(origin->manifest);
	cJSON_Delete(origin->config);
	fcvm_list_free(&origin->repositories);
	fcvm_list_free(&origin->unchecked);
	*origin = (struct origin){ 0 };
}

void origin_add_repository(struct origin *origin, const struct fcvm_reference *reference)
{
	fcvm_list_printf(&origin->repositories, "%s/%s", reference->registry,
			 reference->repository);
}

void origins_load(const struct fcvm_store *store, const char *id, struct origins *origins)
{
	FCVM_AUTO_CLOSE int image = fcvm_store_open_object(store, FCVM_STORE_IMAGES, id);
	FCVM_AUTO_JSON cJSON *record = NULL;
	struct fcvm_error ignored;
	const cJSON *entry;

	if (image < 0 ||
	    fcvm_record_load(image, ORIGINS_RECORD, ORIGINS_FORMAT, &record, &ignored) < 0)
		return;
	cJSON_ArrayForEach(entry, fcvm_json_get(record, "origins")) {
		struct origin origin = { 0 };
		int r = origin_init(&origin, fcvm_json_text(entry, "manifest"),
				    fcvm_json_text(entry, "config"), &ignored);

		fcvm_json_strings(entry, "repositories", &origin.repositories);
		fcvm_json_strings(entry, "unchecked", &origin.unchecked);
		if (r == 0 && !origin.unchecked.failed && origins->count < MAX_ORIGINS)
			origins->items[origins->count++] = origin;
		else
			origin_free(&origin);
	}
}

void origins_free(struct origins *origins)
{
	while (origins->count > 0)
		origin_free(&origins->items[--origins->count]);
}

static bool vouches_for(const struct origin *origin, const char *digest, const cJSON *diff_id)
{
	const cJSON *layer, *own = cJSON_GetArrayItem(config_diff_ids(origin->config), 0);

	cJSON_ArrayForEach(layer, fcvm_json_get(origin->manifest, "layers")) {
		if (strcmp(fcvm_json_text(layer, "digest"), digest) == 0 &&
		    cJSON_Compare(own, diff_id, true))
			return !fcvm_list_has(&origin->unchecked, digest);
		own = own->next;
	}
	return false;
}

bool origins_vouch_for(const struct origins *origins, const cJSON *layer, const cJSON *diff_id)
{
	for (size_t i = 0; i < origins->count; i++)
		if (vouches_for(&origins->items[i], fcvm_json_text(layer, "digest"), diff_id))
			return true;
	return false;
}

static void add_repositories(struct fcvm_list *kept, const struct origin *origin)
{
	for (size_t i = 0; i < origin->repositories.count && kept->count < MAX_REPOSITORIES; i++)
		if (!fcvm_list_has(kept, origin->repositories.items[i]))
			fcvm_list_add(kept, origin->repositories.items[i]);
}

/* `earlier` is what was known of the same manifest, or NULL. */
static cJSON *describe(const struct origin *origin, const struct origin *earlier)
{
	FCVM_AUTO_LIST struct fcvm_list repositories = { 0 };
	cJSON *entry = cJSON_CreateObject();

	add_repositories(&repositories, origin);
	if (earlier)
		add_repositories(&repositories, earlier);
	fcvm_json_set_text(entry, "manifest", origin->manifest_text);
	fcvm_json_set_text(entry, "config", origin->config_text);
	fcvm_json_set_strings(entry, "repositories", &repositories);
	fcvm_json_set_strings(entry, "unchecked", &origin->unchecked);
	return entry;
}

static int save(const struct fcvm_store *store, const char *id, const struct origin *origin,
		struct fcvm_error *err)
{
	AUTO_ORIGINS struct origins known = { 0 };
	FCVM_AUTO_JSON cJSON *record = fcvm_record_new(ORIGINS_FORMAT);
	cJSON *entries = cJSON_AddArrayToObject(record, "origins");
	const struct origin *same = NULL;

	if (!entries || origin->unchecked.failed)
		return fcvm_fail_memory(err);
	if (strlen(origin->manifest_text) + strlen(origin->config_text) > MAX_ORIGIN_SIZE)
		return fcvm_fail(err, -EFBIG, "its manifest and configuration are too large");
	FCVM_AUTO_CLOSE int lock = fcvm_store_lock(store, FCVM_STORE_IMAGES, err);
	if (lock < 0)
		return lock;
	FCVM_AUTO_CLOSE int image = fcvm_store_open_object(store, FCVM_STORE_IMAGES, id);
	if (image < 0)
		return fcvm_fail_code(err, image, "open it");

	origins_load(store, id, &known);
	for (size_t i = 0; i < known.count; i++)
		if (strcmp(known.items[i].manifest_text, origin->manifest_text) == 0)
			same = &known.items[i];
	fcvm_json_append(entries, describe(origin, same));
	for (size_t i = 0; i < known.count && cJSON_GetArraySize(entries) < MAX_ORIGINS; i++)
		if (&known.items[i] != same)
			fcvm_json_append(entries, describe(&known.items[i], NULL));
	return fcvm_record_save(image, ORIGINS_RECORD, record, false, err);
}

void origin_save(const struct fcvm_store *store, const char *id, const struct origin *origin)
{
	struct fcvm_error err;

	if (save(store, id, origin, &err) < 0)
		cli_log("the origin of image %.12s is not noted: %s", id, err.message);
}
