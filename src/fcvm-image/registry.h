/*
 * One repository of a registry, or for a login none: requests that log in, retry and resume.
 * Threads may share it.
 */
#pragma once

#include <pthread.h>

#include "login.h"
#include "redirect.h"

struct registry_options {
	struct auth_file auth_file;
	const char *certificate_directory;
	bool is_insecure; /* any certificate will do, and so will plain HTTP */
};

struct registry {
	struct source source;
	struct credentials credentials;
	struct http_trust trust;
	bool may_use_http;
	struct redirects redirects;

	pthread_mutex_t lock; /* for the rest */
	bool uses_http, has_answered, has_delivered;
	char *authorization;
};

/* Makes no request yet. The registry must be closed even if this fails. */
int registry_open(const struct source *source, const struct registry_options *options,
		  struct registry *registry, struct fcvm_error *err);
void registry_close(struct registry *registry);

struct registry_get {
	const char *path; /* within the repository, such as manifests/latest */

	/* `accept`, `receive`, `is_cancelled` and `context` are the caller's to set. */
	struct http_request request;

	/* If set, says how much has been received, from where a retry resumes. */
	const uint64_t *received;

	char content_digest[128]; /* what the registry says that it sent */
};

int registry_get(struct registry *registry, CURL *curl, struct registry_get *get,
		 struct fcvm_error *err);
