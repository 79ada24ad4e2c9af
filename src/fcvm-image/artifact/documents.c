#include "documents.h"

#include <stdio.h>
#include <string.h>

#include "fcvm-image/bounds.h"
#include "text/parse.h"
#include "vmm/release.h"

#define FILE_KEY "fcvm.file"
#define MACHINE_KEY "fcvm.machine"

/* All that decides where a snapshot can run. Those up to the CPU tell two entries apart. */
static const char *const machine_keys[] = {
	"architecture", "hypervisor",	    "accelerator",    "cpu", "hypervisor_version", "vcpu",
	"memory_mib",	"vmm_from_profile", "kernel_profile",
};
#define TELLING_KEYS 4

static const char *annotation(const cJSON *object, const char *key)
{
	return fcvm_json_text(fcvm_json_get(object, "annotations"), key);
}

void artifact_add_layer(cJSON *layers, const char *media_type, const char *name,
			const struct descriptor *blob)
{
	cJSON *layer = describe_blob(media_type, blob);

	fcvm_json_set_text(cJSON_AddObjectToObject(layer, "annotations"), FILE_KEY, name);
	fcvm_json_append(layers, layer);
}

int artifact_find_layer(const cJSON *manifest, const char *media_type, const char *name,
			struct descriptor *ret, struct fcvm_error *err)
{
	const cJSON *layer;

	cJSON_ArrayForEach(layer, fcvm_json_get(manifest, "layers"))
		if (strcmp(fcvm_json_text(layer, "mediaType"), media_type) == 0 &&
		    strcmp(annotation(layer, FILE_KEY), name) == 0)
			return descriptor_parse(layer, ret, err);
	return fcvm_fail(err, -EBADMSG, "its manifest lacks a blob of it");
}

void artifact_drop_local_keys(cJSON *record)
{
	static const char *const local[] = { "times", "inherited", "imported", "pulled_from",
					     "fork" };

	/* JSON can have a key twice. */
	for (size_t i = 0; i < FCVM_COUNT(local); i++)
		while (fcvm_json_get(record, local[i]))
			cJSON_DeleteItemFromObjectCaseSensitive(record, local[i]);
}

static char *spell_machine(const cJSON *machine)
{
	FCVM_AUTO_JSON cJSON *summary = cJSON_CreateObject();

	fcvm_json_set_text(summary, "architecture", OWN_ARCHITECTURE);
	for (size_t i = 1; i < FCVM_COUNT(machine_keys); i++)
		if (fcvm_json_get(machine, machine_keys[i]))
			fcvm_json_set(
				summary, machine_keys[i],
				cJSON_Duplicate(fcvm_json_get(machine, machine_keys[i]), false));
	return cJSON_PrintUnformatted(summary);
}

cJSON *artifact_describe(const struct descriptor *config, cJSON *layers, const cJSON *machine)
{
	cJSON *manifest = describe_list(OCI_MANIFEST_TYPE, "layers", layers);
	FCVM_AUTO_FREE char *summary = spell_machine(machine);

	fcvm_json_set_text(manifest, "artifactType", ARTIFACT_TYPE);
	fcvm_json_set(manifest, "config", describe_blob(ARTIFACT_CONFIG_TYPE, config));
	fcvm_json_set_text(cJSON_AddObjectToObject(manifest, "annotations"), MACHINE_KEY, summary);
	return manifest;
}

static int is_no_snapshot(struct fcvm_error *err)
{
	return fcvm_fail(err, -ENOEXEC, "it is not a snapshot; `fcvm pull` takes an image");
}

/* By its configuration's type, since some tools drop a member that they do not know. */
int artifact_check(const cJSON *manifest, struct fcvm_error *err)
{
	const char *type = fcvm_json_text(fcvm_json_get(manifest, "config"), "mediaType");

	if (!fcvm_after_prefix(type, "application/vnd.fcvm.snapshot."))
		return is_no_snapshot(err);
	if (strcmp(type, ARTIFACT_CONFIG_TYPE) != 0)
		return fcvm_fail(err, -ENOTSUP, "it is of a later format; upgrade fcvm");
	if (cJSON_GetArraySize(fcvm_json_get(manifest, "layers")) > MAX_SNAPSHOT_BLOBS)
		return fcvm_fail(err, -E2BIG, "it has more than the limit of %d blobs",
				 MAX_SNAPSHOT_BLOBS);
	return 0;
}

static cJSON *machine_of(const cJSON *entry)
{
	return cJSON_Parse(annotation(entry, MACHINE_KEY));
}

/* Skopeo writes an index anew. With these members, in this order, that keeps its digest. */
static cJSON *describe_entry(const struct fcvm_buffer *text, const cJSON *manifest)
{
	const struct descriptor blob = { digest_of(text->data, text->length), text->length };
	cJSON *entry = describe_blob(OCI_MANIFEST_TYPE, &blob);
	FCVM_AUTO_JSON cJSON *machine = machine_of(manifest);

	fcvm_json_set_text(cJSON_AddObjectToObject(entry, "annotations"), MACHINE_KEY,
			   annotation(manifest, MACHINE_KEY));
	cJSON *platform = cJSON_AddObjectToObject(entry, "platform");

	fcvm_json_set_text(platform, "architecture", fcvm_json_text(machine, "architecture"));
	fcvm_json_set_text(platform, "os", "linux");
	return entry;
}

int artifact_list_entries(const struct fcvm_buffer *text, cJSON **ret_entries,
			  struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *document = NULL, *entries = cJSON_CreateArray();
	const cJSON *entry;

	int r = document_parse(text, &document, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "its manifest");
	const cJSON *listed = fcvm_json_get(document, "manifests");

	r = listed ? 0 : artifact_check(document, err);
	if (r < 0)
		return r;
	if (cJSON_GetArraySize(listed) > MAX_SNAPSHOT_ENTRIES)
		return fcvm_fail(err, -E2BIG, "its index has more than the limit of %d entries",
				 MAX_SNAPSHOT_ENTRIES);
	if (!listed)
		fcvm_json_append(entries, describe_entry(text, document));
	cJSON_ArrayForEach(entry, listed)
		if (*annotation(entry, MACHINE_KEY))
			fcvm_json_append(entries, cJSON_Duplicate(entry, true));
	if (cJSON_GetArraySize(entries) == 0)
		return is_no_snapshot(err);
	*ret_entries = FCVM_TAKE(entries);
	return 0;
}

static bool are_for_one_machine(const cJSON *entry, const cJSON *other)
{
	FCVM_AUTO_JSON cJSON *first = machine_of(entry), *second = machine_of(other);

	for (size_t i = 0; i < TELLING_KEYS; i++)
		if (strcmp(fcvm_json_text(first, machine_keys[i]),
			   fcvm_json_text(second, machine_keys[i])) != 0)
			return false;
	return fcvm_release_compare(fcvm_json_text(first, "hypervisor_version"),
				    fcvm_json_text(second, "hypervisor_version")) == 0;
}

void artifact_replace_entry(cJSON *entries, cJSON *entry)
{
	for (cJSON *each = cJSON_GetArrayItem(entries, 0), *next; each; each = next) {
		next = each->next;
		if (are_for_one_machine(each, entry))
			cJSON_Delete(cJSON_DetachItemViaPointer(entries, each));
	}
	fcvm_json_append(entries, entry);
}

static int check_machine(const struct fcvm_store *store, const cJSON *machine,
			 const struct machine_wish *wish, struct fcvm_versions *known,
			 struct fcvm_error *err)
{
	const char *architecture = fcvm_json_text(machine, "architecture");
	struct fcvm_machine parsed;

	if (*architecture && strcmp(architecture, OWN_ARCHITECTURE) != 0)
		return fcvm_fail(err, -ENOEXEC,
				 "it is for %.40s, and this machine runs " OWN_ARCHITECTURE,
				 architecture);
	int r = fcvm_machine_from_json(machine, &parsed, err);
	if (r < 0 || wish->is_cold)
		return r;
	return fcvm_machine_check(store, wish->vmm, &parsed, err)
		       ?: fcvm_release_check(store, machine, known, err);
}

/* As a new VM would choose. */
static int rank_of(const cJSON *machine)
{
	return 2 * (strcmp(fcvm_json_text(machine, "accelerator"), "kvm") == 0) +
	       (strcmp(fcvm_json_text(machine, "hypervisor"), "firecracker") == 0);
}

/* Of equals, the last to be added wins. */
int artifact_choose(const struct fcvm_store *store, const cJSON *entries,
		    const struct machine_wish *wish, struct descriptor *ret, struct fcvm_error *err)
{
	FCVM_AUTO_VERSIONS struct fcvm_versions known = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer reasons = { 0 };
	const cJSON *entry, *chosen = NULL;
	int best = -1, r = 0;

	cJSON_ArrayForEach(entry, entries) {
		FCVM_AUTO_JSON cJSON *machine = machine_of(entry);

		r = check_machine(store, machine, wish, &known, err);
		if (r == 0 && rank_of(machine) >= best) {
			best = rank_of(machine);
			chosen = entry;
		} else if (r < 0) {
			/* The advice after a semicolon would leave no room for the others. */
			fcvm_buffer_printf(&reasons, "%s(%.*s)", reasons.length ? ", " : "",
					   (int)strcspn(err->message, ";"), err->message);
		}
	}
	if (chosen)
		return descriptor_parse(chosen, ret, err);
	if (cJSON_GetArraySize(entries) == 1)
		return r;
	return fcvm_fail(err, -EXDEV, "none of its %d snapshots can run here: %s",
			 cJSON_GetArraySize(entries), fcvm_buffer_text(&reasons) ?: "");
}
