/* Whom to trust, and how to be known, besides what the system says. */
#pragma once

#include <curl/curl.h>

#include "core/buffer.h"
#include "core/error.h"

struct http_trust {
	struct fcvm_buffer authorities; /* PEM */
	char *certificate, *key;	/* paths */
	bool is_unchecked;
};

/*
 * Adds the *.crt authorities of a directory, and its first pair of *.cert and *.key. If `directory`
 * is NULL, it is the one that Podman or Docker has for `host`.
 */
int http_trust_add_host(struct http_trust *trust, const char *host, const char *directory,
			struct fcvm_error *err);
void http_trust_free(struct http_trust *trust);

/* `trust` may be NULL. */
void http_trust_apply(CURL *curl, const struct http_trust *trust);
