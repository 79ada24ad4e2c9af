/* Where an image is pulled from: its mirrors and its registry, as Podman's and Docker's files say.
 */
#pragma once

#include "bounds.h"
#include "daemon_json.h"
#include "registries_conf.h"
#include "text/reference.h"

#define MAX_SOURCES (MAX_MIRRORS + 1)

struct source {
	struct fcvm_reference reference; /* what the image is called there */
	char base_path[256];		 /* what comes before /v2/ in a URL */
	bool is_mirror;
	bool is_destination; /* of a push */
	bool is_insecure;    /* any certificate will do, and so will plain HTTP */
	bool uses_http;	     /* TLS is not tried */
};

/* False unless the URL is that of a manifest or a blob in a registry. */
bool source_from_url(const char *url, struct source *ret);

struct source_settings {
	struct registries_conf conf;
	struct daemon_json daemon;
};

/* `settings` starts as all zeros, and must be freed even if this fails. */
int source_settings_read(struct source_settings *settings, struct fcvm_error *err);
void source_settings_free(struct source_settings *settings);

struct sources {
	struct source items[MAX_SOURCES]; /* in the order in which to try them */
	size_t count;
	struct fcvm_error blocked; /* why one was left out, or empty */
};

/* Gives at least one source, or fails. */
int sources_find(const struct source_settings *settings, const struct fcvm_reference *reference,
		 struct sources *sources, struct fcvm_error *err);

/* The registry that the name itself gives, for a push or a login. Fails if it is blocked. */
int source_as_named(const struct source_settings *settings, const struct fcvm_reference *reference,
		    struct source *ret, struct fcvm_error *err);
