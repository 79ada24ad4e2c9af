#include "manifest.h"

#include <stdio.h>
#include <string.h>

#include "bounds.h"

int document_parse(const struct fcvm_buffer *text, cJSON **ret_document, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *document =
		cJSON_ParseWithLength((const char *)text->data, text->length);

	if (!cJSON_IsObject(document))
		return fcvm_fail(err, -EBADMSG, "it is not a JSON object");
	*ret_document = FCVM_TAKE(document);
	return 0;
}

int descriptor_parse(const cJSON *json, struct descriptor *ret, struct fcvm_error *err)
{
	int64_t size = fcvm_json_number(json, "size");

	if (size < 0 || (uint64_t)size > MAX_EXPANDED_SIZE)
		return fcvm_fail(err, -EFBIG,
				 "a blob's size is negative or past the limit of %d GiB",
				 (int)(MAX_EXPANDED_SIZE / FCVM_GIB));
	ret->size = (uint64_t)size;
	return digest_parse(fcvm_json_text(json, "digest"), &ret->digest, err);
}

static bool is_unset_or(const cJSON *object, const char *key, const char *wanted)
{
	const char *value = fcvm_json_text(object, key);

	return !*value || strcmp(value, wanted) == 0;
}

static bool is_own_platform(const cJSON *platform)
{
	return is_unset_or(platform, "os", "linux") &&
	       is_unset_or(platform, "architecture", OWN_ARCHITECTURE);
}

bool manifest_suits(const cJSON *entry)
{
	const cJSON *annotations = fcvm_json_get(entry, "annotations");

	return is_own_platform(fcvm_json_get(entry, "platform")) &&
	       !fcvm_json_get(entry, "artifactType") &&
	       !fcvm_json_get(annotations, "vnd.docker.reference.type") &&
	       !fcvm_json_get(annotations, "io.containerd.manifest.subject");
}

/* The plainest variant, since a snapshot may move to an older CPU. */
static const cJSON *choose_entry(const cJSON *entries)
{
	const cJSON *entry, *chosen = NULL;

	cJSON_ArrayForEach(entry, entries) {
		const char *variant = fcvm_json_text(fcvm_json_get(entry, "platform"), "variant");

		if (manifest_suits(entry) &&
		    (!chosen || strcmp(variant, fcvm_json_text(fcvm_json_get(chosen, "platform"),
							       "variant")) < 0))
			chosen = entry;
	}
	return chosen;
}

static int descend(const struct manifest_source *source, cJSON **document, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	const cJSON *entry = choose_entry(fcvm_json_get(*document, "manifests"));
	struct descriptor descriptor;

	if (!entry)
		return fcvm_fail(err, -ENOEXEC, "it has no image for linux/" OWN_ARCHITECTURE);
	int r = descriptor_parse(entry, &descriptor, err);
	if (r < 0)
		return r;
	cJSON_Delete(FCVM_TAKE(*document));
	r = source->fetch(source->context, &descriptor, &text, err)
		    ?: document_parse(&text, document, err);
	return r < 0 ? fcvm_fail_within(err, r, "manifest %.12s", descriptor.digest.digits) : 0;
}

int manifest_resolve(const struct manifest_source *source, cJSON **document, struct fcvm_error *err)
{
	for (int depth = 0; fcvm_json_get(*document, "manifests"); depth++) {
		if (depth == MAX_INDEX_DEPTH)
			return fcvm_fail(err, -ELOOP, "its indexes nest past the limit of %d",
					 MAX_INDEX_DEPTH);
		int r = descend(source, document, err);
		if (r < 0)
			return r;
	}
	if (fcvm_json_number(*document, "schemaVersion") == 1)
		return fcvm_fail(
			err, -ENOTSUP,
			"it has Docker's retired schema 1; copy it with a current tool first");
	if (!fcvm_json_get(*document, "config"))
		return fcvm_fail(err, -EBADMSG, "its manifest is not an image's");
	if (cJSON_GetArraySize(fcvm_json_get(*document, "layers")) > MAX_LAYERS)
		return fcvm_fail(err, -E2BIG, "it has more than the limit of %d layers",
				 MAX_LAYERS);
	return 0;
}

const cJSON *config_diff_ids(const cJSON *config)
{
	const cJSON *diff_ids = fcvm_json_get(fcvm_json_get(config, "rootfs"), "diff_ids");

	return cJSON_IsArray(diff_ids) ? diff_ids : NULL;
}

int config_check(const cJSON *config, size_t layer_count, struct fcvm_error *err)
{
	size_t listed = (size_t)cJSON_GetArraySize(config_diff_ids(config));

	if (!is_own_platform(config))
		return fcvm_fail(
			err, -ENOEXEC,
			"it is for %.40s/%.40s, and this machine runs linux/" OWN_ARCHITECTURE,
			fcvm_json_text(config, "os"), fcvm_json_text(config, "architecture"));
	if (!cJSON_IsObject(fcvm_json_get(config, "rootfs")))
		return fcvm_fail(err, -ENOEXEC, "it is an artifact and not a container image%s",
				 fcvm_json_get(config, "snapshot")
					 ? "; `fcvm snapshot pull` takes a snapshot"
					 : "");
	if (layer_count > MAX_LAYERS)
		return fcvm_fail(err, -E2BIG, "it has more than the limit of %d layers",
				 MAX_LAYERS);
	if (listed != layer_count)
		return fcvm_fail(err, -EBADMSG,
				 "its manifest has %zu layers and its configuration %zu",
				 layer_count, listed);
	return 0;
}

int config_diff_id(const cJSON *config, size_t layer, struct digest *ret, struct fcvm_error *err)
{
	return digest_parse(
		cJSON_GetStringValue(cJSON_GetArrayItem(config_diff_ids(config), (int)layer)) ?: "",
		ret, err);
}

cJSON *describe_digest(const struct digest *digest)
{
	char text[sizeof(FCVM_DIGEST_PREFIX) + FCVM_DIGEST_LENGTH];

	snprintf(text, sizeof(text), FCVM_DIGEST_PREFIX "%s", digest->digits);
	return cJSON_CreateString(text);
}

cJSON *array_of(cJSON *item)
{
	cJSON *array = cJSON_CreateArray();

	fcvm_json_append(array, item);
	return array;
}

static bool is_same_step(const cJSON *one, const cJSON *other)
{
	return strcmp(fcvm_json_text(one, "created"), fcvm_json_text(other, "created")) == 0 &&
	       strcmp(fcvm_json_text(one, "created_by"), fcvm_json_text(other, "created_by")) == 0;
}

static int count_layers(const cJSON *history)
{
	const cJSON *step;
	int count = 0;

	cJSON_ArrayForEach(step, history)
		count += !fcvm_json_flag(step, "empty_layer");
	return count;
}

/*
 * Readers match the steps of a history with the layers. Of the steps that `lower` lacks, the last
 * that had a layer gets the new one, or else the last of all.
 */
static cJSON *stack_history(const cJSON *original, const cJSON *lower)
{
	cJSON *history = cJSON_IsArray(lower) ? cJSON_Duplicate(lower, true) : cJSON_CreateArray();
	const cJSON *step = cJSON_GetArrayItem(original, 0), *shared = cJSON_GetArrayItem(lower, 0);
	cJSON *chosen = NULL;
	bool had_layer = false;

	for (; step && shared && is_same_step(step, shared); shared = shared->next)
		step = step->next;
	for (; step && history; step = step->next) {
		cJSON *copy = cJSON_IsObject(step) ? cJSON_Duplicate(step, true) : NULL;

		if (!copy || !cJSON_AddItemToArray(history, copy))
			continue;
		if (!had_layer || !fcvm_json_flag(step, "empty_layer"))
			chosen = copy;
		had_layer = had_layer || !fcvm_json_flag(step, "empty_layer");
		fcvm_json_set_flag(copy, "empty_layer", true);
	}
	cJSON_DeleteItemFromObjectCaseSensitive(chosen, "empty_layer");
	return history;
}

cJSON *describe_stacked_image(const cJSON *original, const cJSON *lower,
			      const struct digest *diff_id)
{
	cJSON *config = cJSON_Duplicate(original, true);
	cJSON *diff_ids = cJSON_Duplicate(config_diff_ids(lower), true) ?: cJSON_CreateArray();
	FCVM_AUTO_JSON cJSON *history =
		stack_history(fcvm_json_get(original, "history"), fcvm_json_get(lower, "history"));

	fcvm_json_append(diff_ids, describe_digest(diff_id));
	if (count_layers(history) == cJSON_GetArraySize(diff_ids))
		fcvm_json_set(config, "history", FCVM_TAKE(history));
	else
		cJSON_DeleteItemFromObjectCaseSensitive(config, "history");
	fcvm_json_set(fcvm_json_get(config, "rootfs"), "diff_ids", diff_ids);
	return config;
}

cJSON *describe_flat_image(const cJSON *original, const struct digest *diff_id)
{
	return describe_stacked_image(original, NULL, diff_id);
}

cJSON *describe_blob(const char *media_type, const struct descriptor *blob)
{
	cJSON *descriptor = cJSON_CreateObject();

	fcvm_json_set_text(descriptor, "mediaType", media_type);
	fcvm_json_set(descriptor, "digest", describe_digest(&blob->digest));
	fcvm_json_set_number(descriptor, "size", (int64_t)blob->size);
	return descriptor;
}

cJSON *describe_list(const char *media_type, const char *key, cJSON *items)
{
	cJSON *document = cJSON_CreateObject();

	fcvm_json_set_number(document, "schemaVersion", 2);
	fcvm_json_set_text(document, "mediaType", media_type);
	fcvm_json_set(document, key, items);
	return document;
}
