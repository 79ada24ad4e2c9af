/*
 * Pushing an image to a registry. The store keeps no layers, so the image goes as those that the
 * registry has of it or of an ancestor, and at most one new layer with the rest.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "confinement.h"
#include "core/io.h"
#include "foundation.h"
#include "new_layer.h"
#include "progress.h"
#include "remote.h"
#include "root_tar.h"
#include "text/parse.h"
#include "upload.h"

static struct registry_options registry_options;
static bool quiet;

struct push {
	struct fcvm_store store;
	struct fcvm_image image;
	struct foundation foundation;
	struct new_layer layer;
	struct remote remote;
	struct registry *registry;
	CURL *curl;
	struct progress progress;
};

static void end_push(struct push *push)
{
	curl_easy_cleanup(push->curl);
	remote_close(&push->remote);
	new_layer_close(&push->layer);
	foundation_free(&push->foundation);
	fcvm_image_close(&push->image);
	fcvm_store_close(&push->store);
}

static int read_layer(void *context, uint64_t offset, void *out, size_t size,
		      struct fcvm_error *err)
{
	const struct push *push = context;
	int r = fcvm_pread_all(push->layer.fd, out, size, offset);

	return r < 0 ? fcvm_fail_code(err, r, "read the new layer") : 0;
}

static int send_new_layer(struct push *push, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int disk = openat(push->image.fd, FCVM_IMAGE_DISK, O_RDONLY | O_CLOEXEC);

	if (disk < 0)
		return fcvm_fail_errno(err, "open its disk");
	if (push->progress.is_shown)
		fprintf(stderr, "Compressing its %s\n",
			push->foundation.id[0] ? "changes" : "files");
	int r = new_layer_make(&push->store, push->foundation.disk, disk, &push->layer, err);
	if (r < 0)
		return r;
	const struct upload upload = { push->layer.descriptor, read_layer, push,
				       .progress = &push->progress };

	progress_begin(&push->progress, "Sending", upload.descriptor.size);
	r = upload_blob(&push->store, push->registry, push->curl, &upload, err);
	progress_end(&push->progress);
	return MIN(r, 0);
}

/* The new manifest is OCI's, and Podman refuses one that has layers with Docker's types. */
static cJSON *describe_lower_layers(const cJSON *manifest)
{
	cJSON *layers = cJSON_CreateArray();
	const cJSON *layer;

	cJSON_ArrayForEach(layer, fcvm_json_get(manifest, "layers")) {
		const char *type = fcvm_json_text(layer, "mediaType");
		cJSON *copy = cJSON_Duplicate(layer, true);

		if (fcvm_after_prefix(type, "application/vnd.docker."))
			fcvm_json_set_text(copy, "mediaType",
					   strstr(type, "gzip")	  ? OCI_LAYER_TYPE "+gzip"
					   : strstr(type, "zstd") ? OCI_LAYER_TYPE "+zstd"
								  : OCI_LAYER_TYPE);
		fcvm_json_append(layers, copy);
	}
	return layers;
}

static int describe_with_new_layer(const struct push *push, struct origin *origin,
				   struct fcvm_error *err)
{
	const struct origin *lower = &push->foundation.origin;
	FCVM_AUTO_JSON cJSON *config = describe_stacked_image(
		fcvm_json_get(push->image.record, "oci"), lower->config, &push->layer.diff_id);
	FCVM_AUTO_JSON cJSON *manifest =
		describe_list(OCI_MANIFEST_TYPE, "layers", describe_lower_layers(lower->manifest));
	FCVM_AUTO_FREE char *config_text = cJSON_PrintUnformatted(config);

	if (!config_text)
		return fcvm_fail_memory(err);
	const struct descriptor described = { digest_of(config_text, strlen(config_text)),
					      strlen(config_text) };

	fcvm_json_append(fcvm_json_get(manifest, "layers"),
			 describe_blob(NEW_LAYER_TYPE, &push->layer.descriptor));
	fcvm_json_set(manifest, "config", describe_blob(OCI_CONFIG_TYPE, &described));
	FCVM_AUTO_FREE char *manifest_text = cJSON_PrintUnformatted(manifest);

	return origin_init(origin, manifest_text, config_text, err);
}

static int send_documents(struct push *push, struct origin *origin, struct descriptor *ret,
			  struct fcvm_error *err)
{
	const char *stated = fcvm_json_text(origin->manifest, "mediaType");
	const char *type = strcmp(stated, DOCKER_MANIFEST_TYPE) == 0 ? stated : OCI_MANIFEST_TYPE;
	const struct fcvm_reference *reference = &push->remote.reference;
	struct descriptor config;

	int r = upload_document(&push->store, push->registry, push->curl, origin->config_text,
				&config, err)
			?: upload_manifest(push->registry, push->curl, reference->tag, type,
					   origin->manifest_text, ret, err);
	if (r < 0)
		return r;
	fcvm_list_free(&origin->repositories);
	origin_add_repository(origin, reference);
	origin_save(&push->store, push->image.id, origin);
	return 0;
}

static int push_image(struct push *push, struct descriptor *ret, struct fcvm_error *err)
{
	AUTO_ORIGIN struct origin stacked = { 0 };

	if (push->progress.is_shown)
		fprintf(stderr, "Pushing %s\n", push->remote.reference.name);
	int r = foundation_find(&push->store, &push->image, push->registry, push->curl,
				&push->foundation, err);
	if (r < 0)
		return r;
	if (strcmp(push->foundation.id, push->image.id) == 0)
		return send_documents(push, &push->foundation.origin, ret, err);
	r = upload_check_access(push->registry, push->curl, err) ?: send_new_layer(push, err);
	if (r < 0)
		return r;
	return describe_with_new_layer(push, &stacked, err)
		       ?: send_documents(push, &stacked, ret, err);
}

static int open_destination(struct push *push, const char *wanted, const char *destination,
			    struct fcvm_error *err)
{
	const char *name = destination ?: push->image.name;

	if (!name)
		return fcvm_fail(err, -EINVAL, "%s is an id; name a destination after it", wanted);
	push->registry = &push->remote.registries[0];
	return remote_open(&push->remote, name, &registry_options, true, err);
}

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_CLEANUP(end_push)
	struct push push = { FCVM_STORE_INIT, FCVM_IMAGE_INIT, FOUNDATION_INIT, .layer.fd = -1,
			     .curl = curl_easy_init() };
	struct descriptor manifest;

	root_tar_prepare();
	int r = open_store(&push.store, err)
			?: fcvm_image_open(&push.store, operands[0], &push.image, err);
	if (r == 0)
		r = open_destination(&push, operands[0], operands[1], err);
	if (r < 0)
		return r;
	/* Not sooner, since the logins may have been in one. */
	fcvm_close_strays((int[]){ push.store.fd, push.image.fd }, 2);
	r = confine_for_registries(&push.store, push.registry, 1, err);
	if (r < 0)
		return r;
	push.progress.is_shown = !quiet && isatty(STDERR_FILENO);

	r = push_image(&push, &manifest, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "push %s", push.remote.reference.name);
	printf(FCVM_DIGEST_PREFIX "%s\n", manifest.digest.digits);
	return 0;
}

static const struct fcvm_option options[] = {
	REGISTRY_OPTIONS(&registry_options),
	{ "quiet", NULL, "show no progress on a terminal", fcvm_as_flag, &quiet },
	{ 0 },
};

const struct cli_command push_command = {
	"push",
	"IMAGE [DESTINATION]",
	"Send an image to a registry, and print its digest.",
	options,
	1,
	2,
	run,
};
