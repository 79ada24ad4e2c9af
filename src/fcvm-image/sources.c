#include "sources.h"

#include <stdio.h>
#include <string.h>

#include "http.h"
#include "text/parse.h"

/* A URL's host may be one word, which in an image's name would be an account on Docker Hub. */
static bool needs_port(const char *host)
{
	return !strpbrk(host, ".:") && strcmp(host, "localhost") != 0;
}

bool source_from_url(const char *url, struct source *ret)
{
	struct http_url_part host = http_url_part(url, CURLUPART_HOST);
	struct http_url_part port = http_url_part(url, CURLUPART_PORT);
	struct http_url_part path = http_url_part(url, CURLUPART_PATH);
	bool uses_http = strcmp(http_url_part(url, CURLUPART_SCHEME).text, "http") == 0;
	bool has_port = needs_port(host.text) || strcmp(port.text, uses_http ? "80" : "443") != 0;
	char *api = strstr(path.text, "/v2/"), *last = strrchr(path.text, '/');
	char name[3 * sizeof(path.text)];
	struct fcvm_error ignored;

	if (!api)
		return false;
	*last = '\0';
	char *kind = strrchr(path.text, '/'), *repository = api + strlen("/v2/");

	if (!kind || kind <= repository ||
	    (strcmp(kind, "/manifests") != 0 && strcmp(kind, "/blobs") != 0))
		return false;
	*kind = '\0';
	snprintf(name, sizeof(name), "%s%s%s/%s",
		 strcmp(host.text, "registry-1.docker.io") == 0 ? "docker.io" : host.text,
		 has_port ? ":" : "", has_port ? port.text : "", repository);
	*ret = (struct source){ .uses_http = uses_http };
	return fcvm_reference_parse(name, &ret->reference, &ignored) == 0;
}

int source_settings_read(struct source_settings *settings, struct fcvm_error *err)
{
	return registries_conf_read(&settings->conf, err)
		       ?: daemon_json_read(&settings->daemon, err);
}

void source_settings_free(struct source_settings *settings)
{
	registries_conf_free(&settings->conf);
	daemon_json_free(&settings->daemon);
}

/* Names the image by `location`, followed by `rest` of its own name. */
static int relocate(const struct fcvm_reference *reference, const char *location, const char *rest,
		    struct fcvm_reference *ret, struct fcvm_error *err)
{
	char name[sizeof(ret->name) + 1];

	snprintf(name, sizeof(name), "%s%s", location, rest);
	int r = fcvm_reference_parse(name, ret, err);
	if (r < 0)
		return r;
	/* A host with neither a dot nor a port would be taken for an account on Docker Hub. */
	if (strcmp(ret->registry, "docker.io") == 0 && !fcvm_after_prefix(name, "docker.io/") &&
	    !fcvm_after_prefix(name, "index.docker.io/"))
		return fcvm_fail(err, -EINVAL,
				 "\"%.300s\" names no registry; a host needs a dot or a port",
				 name);
	if (reference->digest[0] && strcmp(reference->digest, ret->digest) != 0)
		return fcvm_fail(err, -EINVAL, "\"%.300s\" lacks the digest that was asked for",
				 name);
	return 0;
}

static bool is_blocked(const struct registry_table *table, struct sources *sources)
{
	if (!table || !table->is_blocked)
		return false;
	fcvm_error_set(&sources->blocked, "%s is blocked in %s", table->prefix, table->file);
	return true;
}

static int add_source(const struct source_settings *settings, const struct source *source,
		      struct sources *sources, struct fcvm_error *err)
{
	if (is_blocked(registries_conf_find(&settings->conf, source->reference.name), sources))
		return 0;
	if (source->is_mirror && sources->count == MAX_MIRRORS)
		return fcvm_fail(err, -E2BIG, "the image has more mirrors than the limit of %d",
				 MAX_MIRRORS);
	struct source *added = &sources->items[sources->count++];

	*added = *source;
	added->is_insecure = source->is_insecure ||
			     daemon_json_is_insecure(&settings->daemon, source->reference.registry);
	return 0;
}

static int add_table_mirrors(const struct source_settings *settings,
			     const struct registry_table *table,
			     const struct fcvm_reference *reference, struct sources *sources,
			     struct fcvm_error *err)
{
	const char *rest = registry_table_match(table, reference->name);

	for (size_t i = 0; i < table->mirror_count; i++) {
		const struct registry_mirror *mirror = &table->mirrors[i];
		struct source source = { .is_mirror = true, .is_insecure = mirror->is_insecure };

		if (!(reference->digest[0] ? mirror->serves_digests : mirror->serves_tags))
			continue;
		int r = relocate(reference, mirror->location, rest, &source.reference, err)
				?: add_source(settings, &source, sources, err);
		if (r < 0)
			return fcvm_fail_within(err, r, "%s", table->file);
	}
	return 0;
}

static int add_hub_mirrors(const struct source_settings *settings,
			   const struct fcvm_reference *reference, struct sources *sources,
			   struct fcvm_error *err)
{
	const struct daemon_json *daemon = &settings->daemon;
	const char *rest = fcvm_after_prefix(reference->name, "docker.io");

	for (size_t i = 0; i < daemon->mirror_count; i++) {
		const struct hub_mirror *mirror = &daemon->mirrors[i];
		struct source source = {
			.is_mirror = true,
			.uses_http = mirror->uses_http,
			.is_insecure = fcvm_list_has(&daemon->insecure_hosts, mirror->host),
		};
		const char *port = mirror->uses_http ? ":80" : ":443";
		char host[sizeof(mirror->host) + 8];

		snprintf(host, sizeof(host), "%s%s", mirror->host,
			 needs_port(mirror->host) ? port : "");
		memcpy(source.base_path, mirror->base_path, sizeof(source.base_path));
		int r = relocate(reference, host, rest, &source.reference, err)
				?: add_source(settings, &source, sources, err);
		if (r < 0)
			return fcvm_fail_within(err, r, "%s", daemon->file);
	}
	return 0;
}

static int add_registry(const struct source_settings *settings, const struct registry_table *table,
			const struct fcvm_reference *reference, struct sources *sources,
			struct fcvm_error *err)
{
	struct source source = { *reference, .is_insecure = table && table->is_insecure };

	if (is_blocked(table, sources))
		return 0;
	if (table && *table->location) {
		int r = relocate(reference, table->location,
				 registry_table_match(table, reference->name), &source.reference,
				 err);
		if (r < 0)
			return fcvm_fail_within(err, r, "%s", table->file);
	}
	return add_source(settings, &source, sources, err);
}

int sources_find(const struct source_settings *settings, const struct fcvm_reference *reference,
		 struct sources *sources, struct fcvm_error *err)
{
	const struct registry_table *table = registries_conf_find(&settings->conf, reference->name);
	/* Docker's mirrors must not undo a table that keeps a name away from the Hub. */
	bool is_on_hub = strcmp(reference->registry, "docker.io") == 0 &&
			 !(table && (table->is_blocked || *table->location));

	*sources = (struct sources){ 0 };
	int r = table ? add_table_mirrors(settings, table, reference, sources, err) : 0;

	if (r == 0 && is_on_hub)
		r = add_hub_mirrors(settings, reference, sources, err);
	if (r == 0)
		r = add_registry(settings, table, reference, sources, err);
	if (r == 0 && sources->count == 0)
		return fcvm_fail(err, -EPERM, "%s", sources->blocked.message);
	return r;
}

int source_as_named(const struct source_settings *settings, const struct fcvm_reference *reference,
		    struct source *ret, struct fcvm_error *err)
{
	const struct registry_table *table = registries_conf_find(&settings->conf, reference->name);

	if (table && table->is_blocked)
		return fcvm_fail(err, -EPERM, "%s is blocked in %s", table->prefix, table->file);
	*ret = (struct source){
		*reference,
		.is_insecure = (table && table->is_insecure && !*table->location) ||
			       daemon_json_is_insecure(&settings->daemon, reference->registry),
	};
	return 0;
}
