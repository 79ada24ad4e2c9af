#include "registry.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"
#include "core/clock.h"
#include "core/lock.h"
#include "text/json.h"
#include "text/parse.h"

/* Tries in a row that bring no new byte. */
#define MAX_TRIES 5
#define FIRST_PAUSE_MS 250
#define MAX_RETRY_AFTER_S 120
#define CANCEL_CHECK_MS 200

struct url {
	char text[PATH_MAX];
};

static struct url url_of(const struct source *source, bool uses_http, const char *path)
{
	const struct fcvm_reference *reference = &source->reference;
	bool is_hub = strcmp(reference->registry, "docker.io") == 0;
	struct url url;

	snprintf(url.text, sizeof(url.text), "%s://%s%s/v2/%s%s%s", uses_http ? "http" : "https",
		 is_hub ? "registry-1.docker.io" : reference->registry, source->base_path,
		 reference->repository, *reference->repository ? "/" : "", path);
	return url;
}

int registry_open(const struct source *source, const struct registry_options *options,
		  struct registry *registry, struct fcvm_error *err)
{
	bool is_insecure = options->is_insecure || source->is_insecure;

	*registry = (struct registry){
		.source = *source,
		.trust.is_unchecked = is_insecure,
		.may_use_http = is_insecure || http_is_loopback(url_of(source, false, "").text),
		.redirects = { PTHREAD_MUTEX_INITIALIZER },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.uses_http = source->uses_http,
	};
	int r = http_trust_add_host(&registry->trust, source->reference.registry,
				    options->certificate_directory, err);

	return r < 0 ? r
		     : credentials_find(&source->reference, &options->auth_file,
					&registry->credentials, err);
}

void registry_close(struct registry *registry)
{
	credentials_free(&registry->credentials);
	http_trust_free(&registry->trust);
	fcvm_list_free(&registry->redirects.tokens);
	free(FCVM_TAKE(registry->authorization));
}

/* It lacks a URL and an authorization. */
static struct http_request request_for(const struct registry *registry,
				       const struct registry_get *get)
{
	struct http_request request = get->request;

	request.trust = &registry->trust;
	request.first_byte = get->received ? *get->received : request.first_byte;
	return request;
}

/* Some registries ignore a mount that the token does not cover, and ask for no better one. */
static char *copy_authorization(struct registry *registry, const char *other_repository)
{
	FCVM_LOCK(&registry->lock);

	if (!registry->authorization ||
	    (other_repository && fcvm_after_prefix(registry->authorization, "Bearer ") &&
	     strcmp(other_repository, registry->other_repository) != 0))
		return NULL;
	return strdup(registry->authorization);
}

/* `own` is the authorization that was just got for this request, or NULL. */
static int try_once(struct registry *registry, CURL *curl, const struct registry_get *get,
		    const char *own, struct http_response *response, struct fcvm_error *err)
{
	struct http_request request = request_for(registry, get);
	FCVM_AUTO_FREE char *shared = copy_authorization(registry, get->other_repository);

	pthread_mutex_lock(&registry->lock);
	struct url url = url_of(&registry->source, registry->uses_http, get->path ?: "");
	pthread_mutex_unlock(&registry->lock);

	request.url = request.url ?: url.text;
	bool is_elsewhere = !http_is_same_origin(request.url, url.text);

	if (!fcvm_after_prefix(request.url, "https:") && fcvm_after_prefix(url.text, "https:") &&
	    !registry->trust.is_unchecked)
		return fcvm_fail(err, -EPERM, "the registry points to %.200s, which is not HTTPS",
				 http_url_part(request.url, CURLUPART_HOST).text);
	request.authorization = is_elsewhere ? NULL : own ?: shared;
	int r = http_perform(curl, &request, response, err);

	response->left_origin = response->left_origin || is_elsewhere;
	/* The query of an upload's URL may be a secret. */
	cli_log("%s %.*s from byte %llu: %ld%s%s", request.method ?: "GET",
		(int)strcspn(request.url, "?"), request.url,
		(unsigned long long)(request.method ? request.body.offset : request.first_byte),
		response->status, r < 0 ? ", " : "", r < 0 ? err->message : "");
	return r;
}

/* Only before the first answer, so that nobody can force a registry that has TLS down to HTTP. */
static bool fall_back_to_http(struct registry *registry, int result)
{
	pthread_mutex_lock(&registry->lock);
	bool falls_back = (result == -EPROTO || result == -ECONNREFUSED) &&
			  registry->may_use_http && !registry->has_answered && !registry->uses_http;

	registry->uses_http = registry->uses_http || falls_back;
	registry->has_answered = registry->has_answered || result == 0;
	pthread_mutex_unlock(&registry->lock);
	return falls_back;
}

static int log_in(struct registry *registry, CURL *curl, const struct registry_get *get,
		  const struct http_response *response, char **ret_authorization,
		  struct fcvm_error *err)
{
	FCVM_LOCK(&registry->lock);
	const struct login login = {
		&registry->source.reference,
		&registry->credentials,
		&registry->trust,
		.allows_plain_realm = registry->uses_http || registry->trust.is_unchecked,
		.pushes = registry->source.is_destination,
		.other_repository = get->other_repository,
		.silence_limit_s = get->request.silence_limit_s,
	};

	int r = login_answer(&login, curl, &response->challenges, ret_authorization, err);
	if (r < 0)
		return r;
	free(registry->authorization);
	registry->authorization = strdup(*ret_authorization);
	snprintf(registry->other_repository, sizeof(registry->other_repository), "%s",
		 get->other_repository ?: "");
	return 0;
}

static int describe_refusal(const struct http_response *response, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *body = cJSON_ParseWithLength((const char *)response->complaint.data,
							   response->complaint.length);
	const cJSON *first = cJSON_GetArrayItem(fcvm_json_get(body, "errors"), 0);
	const char *reason =
		fcvm_json_text(first, *fcvm_json_text(first, "message") ? "message" : "code");
	long status = response->status;

	fcvm_error_set(err, "%s answered %ld%s%.300s%s",
		       response->left_origin ? "the registry's storage" : "the registry", status,
		       *reason ? " (" : "", reason, *reason ? ")" : "");
	if (status == 429)
		return fcvm_fail(err, -EAGAIN,
				 "the rate limit was reached: %s; log in, or try later",
				 err->message);
	if (status == 404)
		return fcvm_fail(err, -ENOENT, "not found: %s; check the name and the tag",
				 err->message);
	if ((status == 401 || status == 403) && !response->left_origin)
		return -EACCES;
	return status == 408 || (status >= 500 && status != 501) ? -EAGAIN : -EIO;
}

static int add_advice(const struct registry *registry, int result, struct fcvm_error *err)
{
	const struct credentials *credentials = &registry->credentials;
	const char *host = registry->source.reference.registry;
	bool is_login = !*registry->source.reference.repository;
	const char *verb = is_login ? "log in" : registry->source.is_destination ? "push" : "pull";

	if (result == -EACCES && is_login)
		fcvm_error_set(err, "access denied: %s; check the user name and the password",
			       err->message);
	else if (result == -EACCES && credentials->helper_problem.message[0])
		fcvm_error_set(err, "access denied: %s; %s", err->message,
			       credentials->helper_problem.message);
	else if (result == -EACCES)
		fcvm_error_set(err, "access denied%s: %s; check the name, or run `fcvm login %s`",
			       credentials_exist(credentials) ? " with the stored login" : "",
			       err->message, host);
	else if (result == -EKEYREJECTED)
		fcvm_error_set(err,
			       "%s; put its authority in ~/.config/containers/certs.d/%s/ca.crt",
			       err->message, host);
	else if (result == -EPROTO)
		fcvm_error_set(err, "%s; for a registry with no TLS, %s with --tls-verify=false",
			       err->message, verb);
	return result;
}

bool registry_pause(const struct http_request *request, const struct http_response *response,
		    int tries)
{
	long retry_after_s = response->retry_after_s;

	if (tries >= MAX_TRIES || retry_after_s > MAX_RETRY_AFTER_S)
		return false;
	int64_t deadline_ms = fcvm_now_ms() + (retry_after_s > 0 ? 1000 * retry_after_s
								 : FIRST_PAUSE_MS << (tries - 1));

	while (fcvm_now_ms() <= deadline_ms) {
		if (request->is_cancelled && request->is_cancelled(request->context))
			return false;
		poll(NULL, 0, MIN(fcvm_ms_until(deadline_ms) + 1, CANCEL_CHECK_MS));
	}
	return true;
}

/* One try, and another after a login if it is asked for: tokens expire during long pulls. */
static int try_with_login(struct registry *registry, CURL *curl, const struct registry_get *get,
			  struct http_response *response, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *authorization = NULL;
	int r = try_once(registry, curl, get, NULL, response, err);

	if (fall_back_to_http(registry, r)) {
		http_response_free(response);
		r = try_once(registry, curl, get, NULL, response, err);
	}
	if (r == 0 && response->status == 401 && !response->left_origin) {
		r = log_in(registry, curl, get, response, &authorization, err);
		http_response_free(response);
		if (r == 0)
			r = try_once(registry, curl, get, authorization, response, err);
	}
	if (r == 0 && !registry->source.is_destination) {
		const struct http_request request = request_for(registry, get);

		r = redirects_follow(&registry->redirects, curl, &request, response, err);
	}
	if (r == -ETIMEDOUT && response->status != 0)
		return -EAGAIN;
	return r == 0 && response->status / 100 != 2 ? describe_refusal(response, err) : r;
}

/* A mirror that is busy from the start is not worth a wait, since another source follows it. */
static bool deserves_retry(struct registry *registry, int result)
{
	pthread_mutex_lock(&registry->lock);
	registry->has_delivered = registry->has_delivered || result == 0;
	bool deserves =
		result == -EAGAIN && (registry->has_delivered || !registry->source.is_mirror);

	pthread_mutex_unlock(&registry->lock);
	return deserves;
}

int registry_ask(struct registry *registry, CURL *curl, struct registry_get *get,
		 struct http_response *response, struct fcvm_error *err)
{
	uint64_t furthest = 0;

	for (int tries = 1;; tries++) {
		http_response_free(response);
		int r = try_with_login(registry, curl, get, response, err);

		memcpy(get->content_digest, response->content_digest, sizeof(get->content_digest));
		memcpy(get->content_type, response->content_type, sizeof(get->content_type));
		get->was_ranged = response->status == 206;
		if (get->received && *get->received > furthest) {
			furthest = *get->received;
			tries = 1;
		}
		if (r == -EAGAIN && response->retry_after_s > MAX_RETRY_AFTER_S)
			return fcvm_fail(err, r, "%s (it asks for %ld s)", err->message,
					 response->retry_after_s);
		if (!deserves_retry(registry, r) || get->tries_once ||
		    !registry_pause(&get->request, response, tries))
			return add_advice(registry, r, err);
	}
}

int registry_get(struct registry *registry, CURL *curl, struct registry_get *get,
		 struct fcvm_error *err)
{
	AUTO_RESPONSE struct http_response response = { 0 };

	return registry_ask(registry, curl, get, &response, err);
}
