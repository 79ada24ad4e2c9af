/*
 * Going on where a registry's redirect has led to another registry, which asks for a token. That is
 * an anonymous one, since no registry may choose where the user's logins are used.
 */
#pragma once

#include <pthread.h>

#include "http.h"
#include "sources.h"

/* Threads may share it. */
struct redirects {
	pthread_mutex_t lock;
	struct fcvm_list tokens; /* SCHEME://HOST/REPOSITORY=AUTHORIZATION */
};

/*
 * `response` is the answer to `request`. While it is such a challenge, this replaces it with what
 * that registry answers to a token of its own. Fails with -EPERM if it refuses that too.
 */
int redirects_follow(struct redirects *redirects, CURL *curl, const struct http_request *request,
		     struct http_response *response, struct fcvm_error *err);
