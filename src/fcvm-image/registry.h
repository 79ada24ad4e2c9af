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
	char other_repository[256]; /* one that the authorization was also asked for */
};

/* Makes no request yet. The registry must be closed even if this fails. */
int registry_open(const struct source *source, const struct registry_options *options,
		  struct registry *registry, struct fcvm_error *err);
void registry_close(struct registry *registry);

struct registry_get {
	const char *path; /* within the repository, such as manifests/latest */

	/*
	 * The caller sets all but `authorization` and `trust`. A `url` takes the place of `path`,
	 * and gets the login only if it is the registry's own.
	 */
	struct http_request request;

	/* If set, the byte of the whole from which to start, and from which a retry resumes. */
	const uint64_t *received;

	bool tries_once; /* it still logs in if it is asked to, but never pauses or retries */
	const char *other_repository; /* one that the request also reads, or NULL */

	/* These describe the last answer. */
	char content_digest[128]; /* what the registry says that it sent */
	char content_type[128];
	bool was_ranged;
};

int registry_get(struct registry *registry, CURL *curl, struct registry_get *get,
		 struct fcvm_error *err);

/* The same, for a caller that needs the last answer. It must free that even after a failure. */
int registry_ask(struct registry *registry, CURL *curl, struct registry_get *get,
		 struct http_response *response, struct fcvm_error *err);

/* Whether the connection or the registry failed in a way that a later try may not meet. */
static inline bool registry_failure_may_pass(int result)
{
	return result == -EAGAIN || result == -ETIMEDOUT || result == -ECONNREFUSED;
}

/* Waits before another try. False if there have been enough in a row, or the wait is too long. */
bool registry_pause(const struct http_request *request, const struct http_response *response,
		    int tries);
