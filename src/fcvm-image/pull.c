/* Pulling an image from a registry. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "build.h"
#include "commands.h"
#include "confinement.h"
#include "core/io.h"
#include "fetcher.h"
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
	cJSON *manifest;
	struct fetcher *fetcher;
	struct fcvm_list names;
};

static void end_try(struct pull *pull)
{
	fetcher_free(FCVM_TAKE(pull->fetcher));
	fcvm_list_free(&pull->names);
	cJSON_Delete(FCVM_TAKE(pull->manifest));
}

static void end_pull(struct pull *pull)
{
	curl_easy_cleanup(pull->curl);
	remote_close(&pull->remote);
	fcvm_store_close(&pull->store);
}

static int fetch_manifest(void *context, const struct descriptor *descriptor,
			  struct fcvm_buffer *text, struct fcvm_error *err)
{
	struct pull *pull = context;

	return registry_fetch_document(pull->registry, pull->curl, "manifests", descriptor->digest,
				       text, err);
}

/* The image is also named by its digest, so that running it by that costs no request. */
static int find_manifest(struct pull *pull, struct fcvm_error *err)
{
	const struct fcvm_reference *reference = &pull->remote.reference;
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	int r = registry_fetch_document(pull->registry, pull->curl, "manifests",
					(struct digest){ "" }, &text, err);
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

	int r = pull->fetcher ? 0
			      : fetcher_start(&pull->store, pull->registry,
					      fcvm_json_get(pull->manifest, "layers"),
					      pull->shows_progress, &pull->fetcher, err);

	return r < 0 ? r : fetcher_take(pull->fetcher, index, blob, err);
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
	};

	return build_image(&pull->store, &config, &layers, &pull->names, &pull->id, err);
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
