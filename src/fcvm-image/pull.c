/* Pulling an image from a registry. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "build.h"
#include "cli/report.h"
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
	struct fcvm_reference reference; /* as the user named it, wherever it comes from */
	struct registry registries[MAX_SOURCES];
	size_t registry_count;
	CURL *curl;
	bool shows_progress;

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
	for (size_t i = 0; i < pull->registry_count; i++)
		registry_close(&pull->registries[i]);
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
		snprintf(path, sizeof(path), "%s/%s", kind, pull->registry->source.reference.tag);

	int r = registry_get(pull->registry, pull->curl, &get, err);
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
	const struct fcvm_reference *reference = &pull->reference;
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	struct digest wanted;

	memcpy(wanted.digits, pull->registry->source.reference.digest, sizeof(wanted.digits));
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
			      : fetcher_start(&pull->store, pull->registry,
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

static int try_registry(struct pull *pull, struct registry *registry, struct digest *ret_id,
			struct fcvm_error *err)
{
	const struct source *source = &registry->source;
	bool is_elsewhere = strcmp(source->reference.name, pull->reference.name) != 0;

	if (pull->shows_progress)
		fprintf(stderr, "Pulling %s%s%s\n", pull->reference.name,
			is_elsewhere ? " from " : "",
			is_elsewhere ? source->reference.registry : "");
	pull->registry = registry;
	int r = pull_image(pull, ret_id, err);

	end_try(pull);
	if (r < 0 && is_elsewhere)
		fcvm_error_prefix(err, "%s %s/%s", source->is_mirror ? "the mirror" : "at",
				  source->reference.registry, source->reference.repository);
	return r;
}

static bool is_hosts_fault(int result)
{
	return result == -ENOSPC || result == -EDQUOT || result == -EROFS || result == -ENOMEM;
}

/* The last failure is told first: it is the registry's own, and a long message loses its end. */
static int try_registries(struct pull *pull, struct digest *ret_id, struct fcvm_error *err)
{
	int r = try_registry(pull, &pull->registries[0], ret_id, err);

	for (size_t i = 1; i < pull->registry_count && r < 0 && !is_hosts_fault(r); i++) {
		const struct fcvm_error earlier = *err;

		cli_log("trying the next source after %s", earlier.message);
		r = try_registry(pull, &pull->registries[i], ret_id, err);
		if (r < 0)
			fcvm_error_set(err, "%s; before that, %s", err->message, earlier.message);
	}
	return r;
}

static int open_registries(struct pull *pull, const struct sources *sources, struct fcvm_error *err)
{
	int r = 0;

	for (size_t i = 0; i < sources->count && r == 0; i++)
		r = registry_open(&sources->items[i], &registry_options,
				  &pull->registries[pull->registry_count++], err);
	return r;
}

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_CLEANUP(end_pull)
	struct pull pull = { FCVM_STORE_INIT, .curl = curl_easy_init() };
	FCVM_CLEANUP(source_settings_free) struct source_settings settings = { 0 };
	struct sources sources;
	struct digest id;

	signal(SIGPIPE, SIG_IGN);
	int r = fcvm_reference_parse(operands[0], &pull.reference, err)
			?: source_settings_read(&settings, err);
	if (r < 0)
		return r;
	r = sources_find(&settings, &pull.reference, &sources, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "pull %s", pull.reference.name);
	r = auth_file_read(&registry_options.auth_file, err);
	if (r == 0)
		r = open_registries(&pull, &sources, err) ?: open_store(&pull.store, err);
	fcvm_buffer_free(&registry_options.auth_file.contents);
	if (r < 0)
		return r;
	/* Not sooner, since the logins may have been in one. */
	fcvm_close_strays(&pull.store.fd, 1);
	r = confine_for_registries(&pull.store, pull.registries, pull.registry_count, err);
	if (r < 0)
		return r;
	pull.shows_progress = !quiet && isatty(STDERR_FILENO);

	r = try_registries(&pull, &id, err);
	if (r < 0)
		return fcvm_fail(err, r, "pull %s: %s%s%s", pull.reference.name, err->message,
				 sources.blocked.message[0] ? "; " : "", sources.blocked.message);
	printf(FCVM_DIGEST_PREFIX "%s\n", id.digits);
	return 0;
}

static const struct fcvm_option options[] = {
	{ "authfile", "FILE", "take logins from this file alone", fcvm_as_text,
	  &registry_options.auth_file.path },
	{ "cert-dir", "DIR", "trust the certificates in this directory", fcvm_as_text,
	  &registry_options.certificate_directory },
	{ "insecure", NULL, "accept any certificate, and plain HTTP", fcvm_as_flag,
	  &registry_options.is_insecure },
	{ "tls-verify", NULL, "with =false, the same", fcvm_as_negation,
	  &registry_options.is_insecure },
	{ "quiet", NULL, "show no progress on a terminal", fcvm_as_flag, &quiet },
	{ 0 },
};

const struct cli_command pull_command = {
	"pull", "IMAGE", "Add an image from a registry, and print its id.", options, 1, 1, run,
};
