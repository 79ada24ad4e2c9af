/* Pulling an image from a registry. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "ancestry.h"
#include "build.h"
#include "commands.h"
#include "confinement.h"
#include "core/io.h"
#include "fetcher.h"
#include "origin.h"
#include "remote.h"

static struct registry_options registry_options;
static bool quiet;

struct pull {
	struct fcvm_store store;
	struct remote remote;
	CURL *curl;
	bool shows_progress;
	struct digest id;

	/* These belong to the try at one registry. */
	struct registry *registry;
	struct fcvm_buffer manifest_text;
	cJSON *manifest;
	struct fetcher *fetcher;
	size_t skipped; /* the layers that were not downloaded, which are the lowest */
	struct fcvm_list names;
};

static void end_try(struct pull *pull)
{
	fetcher_free(FCVM_TAKE(pull->fetcher));
	fcvm_list_free(&pull->names);
	fcvm_buffer_free(&pull->manifest_text);
	cJSON_Delete(FCVM_TAKE(pull->manifest));
}

static void end_pull(struct pull *pull)
{
	curl_easy_cleanup(pull->curl);
	remote_close(&pull->remote);
	fcvm_store_close(&pull->store);
}

/* The last one that is fetched is the image's own. */
static int fetch_manifest(void *context, const struct descriptor *descriptor,
			  struct fcvm_buffer *text, struct fcvm_error *err)
{
	struct pull *pull = context;

	int r = registry_fetch_document(pull->registry, pull->curl, "manifests", descriptor->digest,
					text, err);
	if (r < 0)
		return r;
	pull->manifest_text.length = 0;
	fcvm_buffer_append(&pull->manifest_text, text->data, text->length);
	return 0;
}

/* The image is also named by its digest, so that running it by that costs no request. */
static int find_manifest(struct pull *pull, struct fcvm_error *err)
{
	const struct fcvm_reference *reference = &pull->remote.reference;
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	int r = fetch_manifest(pull, &(struct descriptor){ 0 }, &text, err);
	if (r < 0)
		return r;
	fcvm_list_add(&pull->names, reference->name);
	fcvm_list_printf(&pull->names, "%s/%s@" FCVM_DIGEST_PREFIX "%s", reference->registry,
			 reference->repository, digest_of(text.data, text.length).digits);
	r = document_parse(&text, &pull->manifest, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "its manifest");
	return manifest_resolve(&(struct manifest_source){ fetch_manifest, pull }, &pull->manifest,
				err);
}

/* Downloads start only when a layer is wanted, which for an image in the store is never. */
static int open_layer(void *context, size_t index, struct blob *blob, struct fcvm_error *err)
{
	struct pull *pull = context;

	if (!pull->fetcher) {
		int r = fetcher_start(&pull->store, pull->registry,
				      fcvm_json_get(pull->manifest, "layers"), index,
				      pull->shows_progress, &pull->fetcher, err);
		if (r < 0)
			return r;
		pull->skipped = index;
	}
	return fetcher_take(pull->fetcher, index, blob, err);
}

/* Appends those of the skipped layers that no earlier pull or push vouches for. */
static void list_unchecked(const struct pull *pull, struct origin *origin)
{
	const cJSON *layers = fcvm_json_get(origin->manifest, "layers");
	FCVM_AUTO_LIST struct fcvm_list relatives = { 0 };
	bool is_known[MAX_LAYERS] = { false };

	fcvm_list_add(&relatives, pull->id.digits);
	ancestry_find_bases(&pull->store, origin->config, &relatives);
	for (size_t i = 0; i < relatives.count; i++) {
		AUTO_ORIGINS struct origins origins = { 0 };

		origins_load(&pull->store, relatives.items[i], &origins);
		for (int layer = 0; layer < (int)pull->skipped; layer++)
			is_known[layer] =
				is_known[layer] ||
				origins_vouch_for(
					&origins, cJSON_GetArrayItem(layers, layer),
					cJSON_GetArrayItem(config_diff_ids(origin->config), layer));
	}
	for (int layer = 0; layer < (int)pull->skipped; layer++)
		if (!is_known[layer])
			fcvm_list_add(&origin->unchecked,
				      fcvm_json_text(cJSON_GetArrayItem(layers, layer), "digest"));
}

static void note_origin(struct pull *pull, struct fcvm_buffer *config)
{
	AUTO_ORIGIN struct origin origin = { 0 };
	struct fcvm_error ignored;

	if (origin_init(&origin, fcvm_buffer_text(&pull->manifest_text), fcvm_buffer_text(config),
			&ignored) < 0 ||
	    strlen(origin.config_text) != config->length)
		return;
	if (pull->skipped > 0)
		list_unchecked(pull, &origin);
	origin_add_repository(&origin, &pull->remote.reference);
	origin_add_repository(&origin, &pull->registry->source.reference);
	origin_save(&pull->store, pull->id.digits, &origin);
}

static int pull_image(struct pull *pull, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer config = { 0 };
	struct descriptor descriptor;

	int r = find_manifest(pull, err);
	if (r < 0)
		return r;
	r = descriptor_parse(fcvm_json_get(pull->manifest, "config"), &descriptor, err)
		    ?: registry_fetch_document(pull->registry, pull->curl, "blobs",
					       descriptor.digest, &config, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "its configuration");

	const struct layer_source layers = {
		(size_t)cJSON_GetArraySize(fcvm_json_get(pull->manifest, "layers")),
		open_layer,
		pull,
		.are_remote = true,
	};

	pull->skipped = layers.count;
	r = build_image(&pull->store, &config, &layers, &pull->names, &pull->id, err);
	if (r == 0)
		note_origin(pull, &config);
	return r;
}

static int try_registry(void *context, struct registry *registry, struct fcvm_error *err)
{
	struct pull *pull = context;
	const struct fcvm_reference *there = &registry->source.reference;
	const char *name = pull->remote.reference.name;
	bool is_elsewhere = strcmp(there->name, name) != 0;

	if (pull->shows_progress)
		fprintf(stderr, "Pulling %s%s%s\n", name, is_elsewhere ? " from " : "",
			is_elsewhere ? there->registry : "");
	pull->registry = registry;
	int r = pull_image(pull, err);

	end_try(pull);
	return r;
}

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_CLEANUP(end_pull)
	struct pull pull = { FCVM_STORE_INIT, .curl = curl_easy_init() };

	signal(SIGPIPE, SIG_IGN);
	int r = remote_open(&pull.remote, operands[0], &registry_options, false, err)
			?: open_store(&pull.store, err);
	if (r < 0)
		return r;
	/* Not sooner, since the logins may have been in one. */
	fcvm_close_strays(&pull.store.fd, 1);
	r = confine_for_registries(&pull.store, pull.remote.registries, pull.remote.count, err);
	if (r < 0)
		return r;
	pull.shows_progress = !quiet && isatty(STDERR_FILENO);

	r = remote_try(&pull.remote, try_registry, &pull, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "pull %s", pull.remote.reference.name);
	printf(FCVM_DIGEST_PREFIX "%s\n", pull.id.digits);
	return 0;
}

static const struct fcvm_option options[] = {
	REGISTRY_OPTIONS(&registry_options),
	{ "quiet", NULL, "show no progress on a terminal", fcvm_as_flag, &quiet },
	{ 0 },
};

const struct cli_command pull_command = {
	"pull", "IMAGE", "Add an image from a registry, and print its id.", options, 1, 1, run,
};
