#include "redirect.h"

#include <stdio.h>
#include <string.h>

#include "cli/report.h"
#include "core/variables.h"
#include "login.h"

#define MAX_REGISTRIES 4

/* One request to the registry that was redirected to. */
struct visit {
	struct source target;
	struct http_request request;
	char *authorization;
	bool is_token_new;
};

static int get_new_token(CURL *curl, struct visit *visit, const struct fcvm_list *challenges,
			 struct fcvm_error *err)
{
	const struct http_trust *trust = visit->request.trust;
	const struct credentials none = { 0 };
	const struct login anonymous = {
		&visit->target.reference,
		&none,
		trust,
		.allows_plain_realm = visit->target.uses_http || trust->is_unchecked,
		.silence_limit_s = visit->request.silence_limit_s,
	};

	visit->is_token_new = true;
	return login_answer(&anonymous, curl, challenges, &visit->authorization, err);
}

/* Takes the token that is known for the target, unless it has just refused that. */
static int choose_token(struct redirects *redirects, CURL *curl, struct visit *visit,
			const struct fcvm_list *challenges, struct fcvm_error *err)
{
	const struct fcvm_reference *reference = &visit->target.reference;
	FCVM_AUTO_FREE char *refused = FCVM_TAKE(visit->authorization);
	FCVM_AUTO_BUFFER struct fcvm_buffer entry = { 0 };
	int r = 0;

	fcvm_buffer_printf(&entry, "%s://%s/%s", visit->target.uses_http ? "http" : "https",
			   reference->registry, reference->repository);
	if (!fcvm_buffer_text(&entry))
		return fcvm_fail_memory(err);
	pthread_mutex_lock(&redirects->lock);
	const char *known = fcvm_env_get(&redirects->tokens, fcvm_buffer_text(&entry));

	if (known && !refused) {
		visit->authorization = strdup(known);
	} else {
		r = get_new_token(curl, visit, challenges, err);
		fcvm_buffer_printf(&entry, "=%s", visit->authorization ?: "");
		if (r == 0 && fcvm_buffer_text(&entry))
			fcvm_env_set(&redirects->tokens, fcvm_buffer_text(&entry));
	}
	pthread_mutex_unlock(&redirects->lock);
	return r == 0 && !visit->authorization ? fcvm_fail_memory(err) : r;
}

static int ask_with_token(struct redirects *redirects, CURL *curl, struct visit *visit,
			  struct http_response *response, struct fcvm_error *err)
{
	int r = choose_token(redirects, curl, visit, &response->challenges, err);

	http_response_free(response);
	if (r < 0)
		return r;
	visit->request.authorization = visit->authorization;
	r = http_perform(curl, &visit->request, response, err);
	cli_log("GET %.*s with a token of its own: %ld", (int)strcspn(visit->request.url, "?"),
		visit->request.url, response->status);
	return r;
}

static bool is_denial(const struct http_response *response)
{
	return (response->status == 401 || response->status == 403) && !response->left_origin;
}

/* The codes change where the caller would add advice about the registry that redirected. */
static int explain(const struct visit *visit, int result, struct fcvm_error *err)
{
	const char *host = visit->target.reference.registry;

	fcvm_error_prefix(err, "redirected to %s/%s", host, visit->target.reference.repository);
	if (result == -EKEYREJECTED)
		return fcvm_fail(err, -EIO,
				 "%s; put its authority in ~/.config/containers/certs.d/%s/ca.crt",
				 err->message, host);
	if (result != -EACCES)
		return result;
	return fcvm_fail(err, -EPERM,
			 "access denied: %s; no login follows a redirect, so pull it by that name",
			 err->message);
}

static int visit_target(struct redirects *redirects, CURL *curl, struct visit *visit,
			struct http_response *response, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *url = FCVM_TAKE(response->last_url);

	visit->request.url = url;
	int r = ask_with_token(redirects, curl, visit, response, err);

	/* Tokens expire during long pulls. */
	if (r == 0 && is_denial(response) && response->status == 401 && !visit->is_token_new)
		r = ask_with_token(redirects, curl, visit, response, err);
	if (r == 0 && is_denial(response))
		r = fcvm_fail(err, -EACCES, "it answered %ld", response->status);
	free(visit->authorization);
	return r < 0 ? explain(visit, r, err) : 0;
}

int redirects_follow(struct redirects *redirects, CURL *curl, const struct http_request *request,
		     struct http_response *response, struct fcvm_error *err)
{
	for (int count = 0;; count++) {
		struct visit visit = { .request = *request };

		if (response->status != 401 || !response->last_url ||
		    !source_from_url(response->last_url, &visit.target))
			return 0;
		if (count == MAX_REGISTRIES)
			return fcvm_fail(
				err, -ELOOP,
				"it is redirected through more registries than the limit of %d",
				MAX_REGISTRIES);
		int r = visit_target(redirects, curl, &visit, response, err);
		if (r < 0)
			return r;
	}
}
