#include "load.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "build.h"
#include "bundle.h"
#include "manifest.h"
#include "text/parse.h"

/* An archive, and the image in it that is being loaded. */
struct loader {
	const struct load *load;
	struct bundle bundle;
	enum {
		OCI_LAYOUT,
		DOCKER_SAVE,
		FLAT_DIRECTORY
	} dialect;
	const cJSON *layers;
};

static int open_blob(const struct loader *loader, const struct descriptor *descriptor,
		     struct blob *blob, struct fcvm_error *err)
{
	char name[128];

	blob->digest = descriptor->digest;
	if (loader->dialect == FLAT_DIRECTORY) {
		snprintf(name, sizeof(name), "%s.manifest.json", descriptor->digest.digits);
		int r = bundle_open_file(&loader->bundle, name, blob, err);

		return r == -ENOENT ? bundle_open_file(&loader->bundle, descriptor->digest.digits,
						       blob, err)
				    : r;
	}
	snprintf(name, sizeof(name), "blobs/sha256/%s", descriptor->digest.digits);
	return bundle_open_file(&loader->bundle, name, blob, err);
}

static int fetch_blob(void *loader, const struct descriptor *descriptor, struct fcvm_buffer *text,
		      struct fcvm_error *err)
{
	AUTO_BLOB struct blob blob = BLOB_INIT;

	return open_blob(loader, descriptor, &blob, err) ?: blob_read(&blob, text, err);
}

static int open_layer(void *context, size_t index, struct blob *blob, struct fcvm_error *err)
{
	const struct loader *loader = context;
	const cJSON *layer = cJSON_GetArrayItem(loader->layers, (int)index);
	struct descriptor descriptor;

	if (loader->dialect == DOCKER_SAVE)
		return bundle_open_file(&loader->bundle, cJSON_GetStringValue(layer) ?: "", blob,
					err);
	return descriptor_parse(layer, &descriptor, err)
		       ?: open_blob(loader, &descriptor, blob, err);
}

static int build(struct loader *loader, const struct fcvm_buffer *config, const cJSON *layers,
		 const struct fcvm_list *names, struct fcvm_error *err)
{
	const struct layer_source source = { (size_t)cJSON_GetArraySize(layers), open_layer,
					     loader };
	struct digest id;

	loader->layers = layers;
	int r = build_image(loader->load->store, config, &source, names, &id, err);
	if (r == 0)
		loader->load->loaded(&id, names);
	return r;
}

/* The file is named after its digest, with or without a directory, a prefix and a suffix. */
static struct digest digest_in_name(const char *name)
{
	const char *digits = strrchr(name, ':') ?: strrchr(name, '/');
	struct digest digest = { "" };

	digits = digits ? digits + 1 : name;
	if (strspn(digits, "0123456789abcdef") == FCVM_DIGEST_LENGTH)
		memcpy(digest.digits, digits, FCVM_DIGEST_LENGTH);
	return digest;
}

static int load_docker_entry(struct loader *loader, const cJSON *entry,
			     const struct fcvm_list *names, struct fcvm_error *err)
{
	const char *config_name = fcvm_json_text(entry, "Config");
	AUTO_BLOB struct blob blob = { .fd = -1, .digest = digest_in_name(config_name) };
	FCVM_AUTO_BUFFER struct fcvm_buffer config = { 0 };

	int r = bundle_open_file(&loader->bundle, config_name, &blob, err)
			?: blob_read(&blob, &config, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "its configuration");
	return build(loader, &config, fcvm_json_get(entry, "Layers"), names, err);
}

/* `*document` is a manifest or an index, and is replaced on the way down. */
static int load_document(struct loader *loader, cJSON **document, const struct fcvm_list *names,
			 struct fcvm_error *err)
{
	const struct manifest_source source = { fetch_blob, loader };
	FCVM_AUTO_BUFFER struct fcvm_buffer config = { 0 };
	struct descriptor descriptor;

	int r = manifest_resolve(&source, document, err);
	if (r < 0)
		return r;
	r = descriptor_parse(fcvm_json_get(*document, "config"), &descriptor, err)
		    ?: fetch_blob(loader, &descriptor, &config, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "its configuration");
	return build(loader, &config, fcvm_json_get(*document, "layers"), names, err);
}

static int load_oci_entry(struct loader *loader, const cJSON *entry, const struct fcvm_list *names,
			  struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *index = cJSON_CreateObject();

	fcvm_json_append(cJSON_AddArrayToObject(index, "manifests"), cJSON_Duplicate(entry, true));
	return load_document(loader, &index, names, err);
}

/* What an entry calls itself, as written. */
static void labels_of(const struct loader *loader, const cJSON *entry, struct fcvm_list *labels)
{
	static const char *const keys[] = { "io.containerd.image.name",
					    "org.opencontainers.image.ref.name" };

	if (loader->dialect == DOCKER_SAVE)
		fcvm_json_strings(entry, "RepoTags", labels);
	for (size_t i = 0; i < FCVM_COUNT(keys); i++)
		if (*fcvm_json_text(fcvm_json_get(entry, "annotations"), keys[i]))
			fcvm_list_add(labels,
				      fcvm_json_text(fcvm_json_get(entry, "annotations"), keys[i]));
}

/* A name with a digest vouches for the contents, so it must be that of the entry's manifest. */
static bool may_bear(const struct loader *loader, const cJSON *entry,
		     const struct fcvm_reference *reference)
{
	struct digest own = digest_in_name(fcvm_json_text(entry, "digest"));

	return !*reference->digest ||
	       (loader->dialect != DOCKER_SAVE && strcmp(own.digits, reference->digest) == 0);
}

/*
 * An OCI label may be a mere tag. A bare word that does not look like one is a local name, as in
 * Podman.
 */
static void names_of(const struct loader *loader, const cJSON *entry, struct fcvm_list *names)
{
	FCVM_AUTO_LIST struct fcvm_list labels = { 0 };

	labels_of(loader, entry, &labels);
	for (size_t i = 0; i < labels.count; i++) {
		const char *label = labels.items[i];
		bool is_bare = !strpbrk(label, ":/");
		bool is_tag = i > 0 || strcmp(label, "latest") == 0 ||
			      isdigit((unsigned char)label[label[0] == 'v']);
		struct fcvm_reference reference;
		struct fcvm_error ignored;
		char text[sizeof(reference.name)];

		snprintf(text, sizeof(text), "%s%s", is_bare ? "localhost/" : "", label);
		if (!(is_bare && is_tag) && fcvm_reference_parse(text, &reference, &ignored) == 0 &&
		    may_bear(loader, entry, &reference) &&
		    !(names->count > 0 && strcmp(names->items[0], reference.name) == 0))
			fcvm_list_add(names, reference.name);
	}
}

static bool same_name(const char *a, const char *b)
{
	struct fcvm_reference first, second;
	struct fcvm_error ignored;

	return strcmp(a, b) == 0 || (fcvm_reference_parse(a, &first, &ignored) == 0 &&
				     fcvm_reference_parse(b, &second, &ignored) == 0 &&
				     strcmp(first.name, second.name) == 0);
}

static bool is_wanted(const struct loader *loader, const cJSON *entry)
{
	FCVM_AUTO_LIST struct fcvm_list labels = { 0 };
	const char *only = loader->load->only;
	bool is_named = !only || !*only;

	labels_of(loader, entry, &labels);
	for (size_t i = 0; i < labels.count && !is_named; i++)
		is_named = same_name(labels.items[i], only);
	return is_named && manifest_suits(entry);
}

static int load_entry(struct loader *loader, const cJSON *entry, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	if (!loader->load->only)
		names_of(loader, entry, &names);
	return loader->dialect == DOCKER_SAVE ? load_docker_entry(loader, entry, &names, err)
					      : load_oci_entry(loader, entry, &names, err);
}

static int load_entries(struct loader *loader, const cJSON *entries, struct fcvm_error *err)
{
	const char *only = loader->load->only;
	const cJSON *entry;
	size_t wanted = 0;
	int r = 0;

	cJSON_ArrayForEach(entry, entries)
		wanted += is_wanted(loader, entry);
	if (wanted == 0)
		return fcvm_fail(err, -ENOENT, "it has no image%s%s for linux/" OWN_ARCHITECTURE,
				 only && *only ? " " : "", only ?: "");
	if (only && wanted > 1)
		return fcvm_fail(err, -EINVAL, "it has several images; add :NAME to choose one");
	cJSON_ArrayForEach(entry, entries)
		if (r == 0 && is_wanted(loader, entry))
			r = load_entry(loader, entry, err);
	return r;
}

static int read_listing(const struct loader *loader, const char *name, cJSON **ret_json,
			struct fcvm_error *err)
{
	AUTO_BLOB struct blob blob = BLOB_INIT;
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	int r = bundle_open_file(&loader->bundle, name, &blob, err) ?: blob_read(&blob, &text, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "%s", name);
	*ret_json = cJSON_ParseWithLength((const char *)text.data, text.length);
	return *ret_json ? 0 : fcvm_fail(err, -EBADMSG, "its %s is not JSON", name);
}

/* Docker writes both listings. Its own names only what the archive really has. */
static int load_bundle(struct loader *loader, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *docker = NULL;
	FCVM_AUTO_JSON cJSON *index = NULL;

	int r = read_listing(loader, "manifest.json", &docker, err);
	if (r < 0 && r != -ENOENT)
		return r;
	if (cJSON_IsArray(docker) && cJSON_GetArraySize(docker) > 0) {
		loader->dialect = DOCKER_SAVE;
		return load_entries(loader, docker, err);
	}
	/*
	 * Podman's docker-dir and skopeo's dir: have the image's own manifest there, and no name.
	 */
	if (cJSON_IsObject(docker)) {
		loader->dialect = FLAT_DIRECTORY;
		return load_document(loader, &docker, &(struct fcvm_list){ 0 }, err);
	}

	r = read_listing(loader, "index.json", &index, err);
	if (r == -ENOENT)
		return fcvm_fail(
			err, r,
			"it lists no image, so it is truncated or is not from `docker save`; "
			"for a root file system, use `fcvm import`");
	return r < 0 ? r : load_entries(loader, fcvm_json_get(index, "manifests"), err);
}

int load_images(const struct load *load, const char *path, struct fcvm_error *err)
{
	struct loader loader = { load, BUNDLE_INIT };

	int r = bundle_open(load->store, path, &loader.bundle, err);
	if (r == 0 && (r = load_bundle(&loader, err)) < 0)
		fcvm_error_prefix(err, "%s", blob_title(path));
	bundle_close(&loader.bundle);
	return r;
}
