/* Pulling an image from a registry. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "build.h"
#include "commands.h"
#include "confinement.h"
#include "core/io.h"
#include "fetcher.h"

#define MANIFEST_TYPES                                                                             \
	"application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, "    \
	"application/vnd.docker.distribution.manifest.list.v2+json, "                              \
	"application/vnd.docker.distribution.manifest.v2+json"

static struct registry_options registry_options;
static bool quiet;

struct pull {
	struct fcvm_store store;
	struct registry registry;
	CURL *curl;
	cJSON *manifest;
	struct fetcher *fetcher;
	struct fcvm_list names;
	bool shows_progress;
};

static void end_pull(struct pull *pull)
{
	fetcher_free(pull->fetcher);
	fcvm_list_free(&pull->names);
	cJSON_Delete(pull->manifest);
	curl_easy_cleanup(pull->curl);
	registry_close(&pull->registry);
	fcvm_store_close(&pull->store);
}

/* With no `expected` digest, asks for the reference's tag and checks what the registry claims. */
static int fetch_document(struct pull *pull, const char *kind, struct digest expected,
			  struct fcvm_buffer *text, struct fcvm_error *err)
{
	char path[256];
	struct registry_get get = {
		.path = path,
		.request = { .receive = http_receive_document, .context = text },
	};

	if (strcmp(kind, "manifests") == 0)
		get.request.accept = MANIFEST_TYPES;
	if (expected.digits[0])
		snprintf(path, sizeof(path), "%s/" FCVM_DIGEST_PREFIX "%s", kind, expected.digits);
	else
		snprintf(path, sizeof(path), "%s/%s", kind, pull->registry.reference.tag);

	int r = registry_get(&pull->registry, pull->curl, &get, err);
	if (r == 0 && !expected.digits[0] && fcvm_digest_digits(get.content_digest))
		r = digest_parse(get.content_digest, &expected, err);
	return r < 0 ? r : digest_check(&expected, digest_of(text->data, text->length), err);
}

static int fetch_manifest(void *pull, const struct descriptor *descriptor, struct fcvm_buffer *text,
			  struct fcvm_error *err)
{
	return fetch_document(pull, "manifests", descriptor->digest, text, err);
}

/* The image is also named by its digest, so that running it by that costs no request. */
static int find_manifest(struct pull *pull, struct fcvm_error *err)
{
	const struct fcvm_reference *reference = &pull->registry.reference;
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	struct digest wanted;

	memcpy(wanted.digits, reference->digest, sizeof(wanted.digits));
	int r = fetch_document(pull, "manifests", wanted, &text, err);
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
			      : fetcher_start(&pull->store, &pull->registry,
					      fcvm_json_get(pull->manifest, "layers"),
					      pull->shows_progress, &pull->fetcher, err);

	return r < 0 ? r : fetcher_take(pull->fetcher, index, blob, err);
}

static int pull_image(struct pull *pull, struct digest *ret_id, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer config = { 0 };
	struct descriptor descriptor;

	int r = find_manifest(pull, err);
	if (r < 0)
		return r;
	r = descriptor_parse(fcvm_json_get(pull->manifest, "config"), &descriptor, err)
		    ?: fetch_document(pull, "blobs", descriptor.digest, &config, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "its configuration");

	const struct layer_source layers = {
		(size_t)cJSON_GetArraySize(fcvm_json_get(pull->manifest, "layers")),
		open_layer,
		pull,
	};

	return build_image(&pull->store, &config, &layers, &pull->names, ret_id, err);
}

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_CLEANUP(end_pull)
	struct pull pull = { FCVM_STORE_INIT, REGISTRY_INIT, curl_easy_init() };
	const char *name = pull.registry.reference.name;
	struct digest id;

	signal(SIGPIPE, SIG_IGN);
	int r = registry_open(operands[0], &registry_options, &pull.registry, err)
			?: open_store(&pull.store, err);
	if (r < 0)
		return r;
	/* Not sooner, since the logins may have been in one. */
	fcvm_close_strays(&pull.store.fd, 1);
	r = confine_for_registry(&pull.store, &pull.registry, err);
	if (r < 0)
		return r;
	pull.shows_progress = !quiet && isatty(STDERR_FILENO);
	if (pull.shows_progress)
		fprintf(stderr, "Pulling %s\n", name);

	r = pull_image(&pull, &id, err);
	fetcher_free(FCVM_TAKE(pull.fetcher));
	if (r < 0)
		return fcvm_fail_within(err, r, "pull %s", name);
	printf(FCVM_DIGEST_PREFIX "%s\n", id.digits);
	return 0;
}

static const struct cli_option options[] = {
	{ "authfile", "FILE", "take logins from this file alone", cli_text,
	  &registry_options.auth_file },
	{ "cert-dir", "DIR", "trust the certificates in this directory", cli_text,
	  &registry_options.certificate_directory },
	{ "insecure", NULL, "accept any certificate, and plain HTTP", cli_flag,
	  &registry_options.is_insecure },
	{ "quiet", NULL, "show no progress on a terminal", cli_flag, &quiet },
	{ 0 },
};

const struct cli_command pull_command = {
	"pull", "IMAGE", "Add an image from a registry, and print its id.", options, 1, 1, run,
};
