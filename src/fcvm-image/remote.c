#include "remote.h"

#include <stdio.h>
#include <string.h>

#include "cli/report.h"
#include "text/parse.h"

#define MANIFEST_TYPES                                                                             \
	OCI_INDEX_TYPE ", " OCI_MANIFEST_TYPE ", " DOCKER_INDEX_TYPE ", " DOCKER_MANIFEST_TYPE

static int find_destination(const struct source_settings *settings,
			    const struct fcvm_reference *reference, struct sources *sources,
			    struct fcvm_error *err)
{
	*sources = (struct sources){ .count = 1 };
	int r = source_as_named(settings, reference, &sources->items[0], err);

	sources->items[0].is_destination = true;
	return r;
}

int remote_open(struct remote *remote, const char *name, struct registry_options *options,
		bool pushes, struct fcvm_error *err)
{
	FCVM_CLEANUP(source_settings_free) struct source_settings settings = { 0 };
	struct sources sources;

	remote->count = 0;
	int r = fcvm_reference_parse(fcvm_after_prefix(name, "docker://") ?: name,
				     &remote->reference, err)
			?: source_settings_read(&settings, err);
	if (r < 0)
		return r;
	if (pushes && remote->reference.digest[0])
		return fcvm_fail(err, -EINVAL, "the destination %.300s has a digest; give it a tag",
				 name);
	r = pushes ? find_destination(&settings, &remote->reference, &sources, err)
		   : sources_find(&settings, &remote->reference, &sources, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "%s %s", pushes ? "push" : "pull",
					remote->reference.name);
	remote->blocked = sources.blocked;

	r = auth_file_read(&options->auth_file, err);
	for (size_t i = 0; i < sources.count && r == 0; i++)
		r = registry_open(&sources.items[i], options, &remote->registries[remote->count++],
				  err);
	fcvm_buffer_free(&options->auth_file.contents);
	return r;
}

void remote_close(struct remote *remote)
{
	while (remote->count > 0)
		registry_close(&remote->registries[--remote->count]);
}

static void say_where(const struct remote *remote, const struct source *source,
		      struct fcvm_error *err)
{
	if (strcmp(source->reference.name, remote->reference.name) != 0)
		fcvm_error_prefix(err, "%s %s/%s", source->is_mirror ? "the mirror" : "at",
				  source->reference.registry, source->reference.repository);
}

static bool is_hosts_fault(int result)
{
	return result == -ENOSPC || result == -EDQUOT || result == -EROFS || result == -ENOMEM;
}

/* The last failure is told first: it is the registry's own, and a long message loses its end. */
int remote_try(struct remote *remote,
	       int (*attempt)(void *context, struct registry *registry, struct fcvm_error *err),
	       void *context, struct fcvm_error *err)
{
	struct fcvm_error earlier;
	int r = -ENOENT;

	for (size_t i = 0; i < remote->count && !is_hosts_fault(r); i++) {
		if (i > 0)
			cli_log("trying the next source after %s", earlier.message);
		r = attempt(context, &remote->registries[i], err);
		if (r >= 0)
			return r;
		say_where(remote, &remote->registries[i].source, err);
		if (i > 0)
			fcvm_error_set(err, "%s; before that, %s", err->message, earlier.message);
		earlier = *err;
	}
	if (remote->blocked.message[0])
		fcvm_error_set(err, "%s; %s", err->message, remote->blocked.message);
	return r;
}

/* One document could otherwise be an index for some clients and an image for others. */
static int check_type(const struct fcvm_buffer *text, const char *sent_as, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *document =
		cJSON_ParseWithLength((const char *)text->data, text->length);
	const char *stated = fcvm_json_text(document, "mediaType");

	/* A plain web server that serves a registry's files knows no such types. */
	if (!*stated || !fcvm_after_prefix(sent_as, "application/vnd.") ||
	    strcasecmp(stated, sent_as) == 0)
		return 0;
	return fcvm_fail(err, -EBADMSG, "the registry sent a %.100s as a %s", stated, sent_as);
}

int registry_fetch_document(struct registry *registry, CURL *curl, const char *kind,
			    struct digest expected, struct fcvm_buffer *text,
			    struct fcvm_error *err)
{
	const struct fcvm_reference *reference = &registry->source.reference;
	char path[256];
	struct registry_get get = {
		.path = path,
		.request = { .receive = http_receive_document, .context = text },
	};

	if (strcmp(kind, "manifests") == 0)
		get.request.accept = MANIFEST_TYPES;
	if (!expected.digits[0])
		memcpy(expected.digits, reference->digest, sizeof(expected.digits));
	if (expected.digits[0])
		snprintf(path, sizeof(path), "%s/" FCVM_DIGEST_PREFIX "%s", kind, expected.digits);
	else
		snprintf(path, sizeof(path), "%s/%s", kind, reference->tag);

	int r = registry_get(registry, curl, &get, err);
	if (r == 0 && !expected.digits[0] && fcvm_digest_digits(get.content_digest))
		r = digest_parse(get.content_digest, &expected, err);
	if (r == 0)
		r = digest_check(&expected, digest_of(text->data, text->length), err);
	return r == 0 && get.request.accept ? check_type(text, get.content_type, err) : r;
}
