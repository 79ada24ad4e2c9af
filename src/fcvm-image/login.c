#include "login.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "core/variables.h"
#include "manifest.h"
#include "text/parse.h"

#define SEPARATORS " \t,"

static void take_value(const char **text, struct fcvm_buffer *out)
{
	const char *next = *text;

	if (*next != '"') {
		*text += strcspn(next, SEPARATORS);
		fcvm_buffer_append(out, next, (size_t)(*text - next));
		return;
	}
	for (next++; *next && *next != '"'; next++) {
		next += next[0] == '\\' && next[1];
		fcvm_buffer_append(out, next, 1);
	}
	*text = next + (*next == '"');
}

bool login_parse_challenge(const char *header, const char *scheme, struct fcvm_list *parameters)
{
	bool is_inside = false, is_found = false;

	while (*(header += strspn(header, SEPARATORS))) {
		FCVM_AUTO_BUFFER struct fcvm_buffer parameter = { 0 };
		size_t length = strcspn(header, SEPARATORS "=");
		const char *word = header;

		header += length + strspn(header + length, " \t");
		if (*header != '=') {
			is_inside =
				length == strlen(scheme) && strncasecmp(word, scheme, length) == 0;
			is_found = is_found || is_inside;
			continue;
		}
		for (size_t i = 0; i < length; i++)
			fcvm_buffer_append(&parameter,
					   &(char){ (char)tolower((unsigned char)word[i]) }, 1);
		fcvm_buffer_append_text(&parameter, "=");
		header += 1 + strspn(header + 1, " \t");
		take_value(&header, &parameter);
		if (is_inside && fcvm_buffer_text(&parameter))
			fcvm_env_set(parameters, fcvm_buffer_text(&parameter));
	}
	return is_found;
}

static bool find_challenge(const struct fcvm_list *headers, const char *scheme,
			   struct fcvm_list *parameters)
{
	for (size_t i = 0; i < headers->count; i++)
		if (login_parse_challenge(headers->items[i], scheme, parameters))
			return true;
	return false;
}

static void add_parameter(struct fcvm_buffer *query, const char *name, const char *value)
{
	char *escaped = value ? curl_easy_escape(NULL, value, 0) : NULL;

	if (escaped)
		fcvm_buffer_printf(query, "%s%s=%s", query->length > 0 ? "&" : "", name, escaped);
	curl_free(escaped);
}

/* A challenge names what one request lacks. A push asks at once for all that it will need. */
static void list_scopes(const struct login *login, const char *asked, struct fcvm_list *scopes)
{
	const char *repository = login->reference->repository;

	if (*repository && (login->pushes || !*asked))
		fcvm_list_printf(scopes, "repository:%s:%s", repository,
				 login->pushes ? "pull,push" : "pull");
	if (login->other_repository)
		fcvm_list_printf(scopes, "repository:%s:pull", login->other_repository);
	while (*(asked += strspn(asked, " "))) {
		FCVM_AUTO_FREE char *scope = strndup(asked, strcspn(asked, " "));

		if (scope && !fcvm_list_has(scopes, scope))
			fcvm_list_add(scopes, scope);
		asked += strcspn(asked, " ");
	}
}

static void build_query(const struct login *login, const struct fcvm_list *challenge,
			struct fcvm_buffer *query)
{
	const char *refresh_token = login->credentials->identity_token;
	FCVM_AUTO_LIST struct fcvm_list scopes = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer joined = { 0 };

	add_parameter(query, "service", fcvm_env_get(challenge, "service"));
	list_scopes(login, fcvm_env_get(challenge, "scope") ?: "", &scopes);
	/* OAuth takes all scopes in one parameter, and Docker's older protocol one in each. */
	for (size_t i = 0; i < scopes.count; i++) {
		if (refresh_token)
			fcvm_buffer_printf(&joined, "%s%s", i > 0 ? " " : "", scopes.items[i]);
		else
			add_parameter(query, "scope", scopes.items[i]);
	}
	if (joined.length > 0)
		add_parameter(query, "scope", fcvm_buffer_text(&joined));
	if (refresh_token) {
		add_parameter(query, "grant_type", "refresh_token");
		add_parameter(query, "client_id", "fcvm");
		add_parameter(query, "refresh_token", refresh_token);
	}
}

static int request_token(const struct login *login, CURL *curl, const char *realm,
			 const char *query, struct fcvm_buffer *answer, struct fcvm_error *err)
{
	const struct credentials *credentials = login->credentials;
	AUTO_RESPONSE struct http_response response = { 0 };
	FCVM_AUTO_LIST struct fcvm_list texts = { 0 };

	fcvm_list_printf(&texts, "%s%c%s", realm, strchr(realm, '?') ? '&' : '?', query);
	fcvm_list_printf(&texts, "Basic %s", credentials->basic ?: "");
	if (texts.failed)
		return fcvm_fail_memory(err);
	const struct http_request request = {
		.url = credentials->identity_token ? realm : texts.items[0],
		.form = credentials->identity_token ? query : NULL,
		.authorization =
			credentials->basic && !credentials->identity_token ? texts.items[1] : NULL,
		.silence_limit_s = login->silence_limit_s,
		.trust = login->trust,
		.receive = http_receive_document,
		.context = answer,
	};

	int r = http_perform(curl, &request, &response, err);
	if (r < 0 || response.status == 200)
		return r;
	bool may_pass = response.status == 429 || response.status >= 500;

	return fcvm_fail(err, may_pass ? -EAGAIN : -EACCES, "it answered %ld", response.status);
}

static int get_token(const struct login *login, CURL *curl, const struct fcvm_list *challenge,
		     char **ret_authorization, struct fcvm_error *err)
{
	const char *realm = fcvm_env_get(challenge, "realm") ?: "";
	FCVM_AUTO_BUFFER struct fcvm_buffer query = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer answer = { 0 };
	FCVM_AUTO_JSON cJSON *document = NULL;

	if (!fcvm_after_prefix(realm, "https://") && !login->allows_plain_realm)
		return fcvm_fail(err, -EPERM,
				 "the registry asks for a login at %.200s, which is not HTTPS",
				 realm);
	build_query(login, challenge, &query);
	if (!fcvm_buffer_text(&query))
		return fcvm_fail_memory(err);

	int r = request_token(login, curl, realm, fcvm_buffer_text(&query), &answer, err)
			?: document_parse(&answer, &document, err);
	const char *token = fcvm_json_text(
		document, *fcvm_json_text(document, "token") ? "token" : "access_token");

	if (r == 0 && !*token)
		r = fcvm_fail(err, -EBADMSG, "it gave no token");
	if (r < 0)
		return fcvm_fail_within(err, r, "the token server %.200s", realm);
	return asprintf(ret_authorization, "Bearer %s", token) < 0 ? fcvm_fail_memory(err) : 0;
}

int login_answer(const struct login *login, CURL *curl, const struct fcvm_list *challenges,
		 char **ret_authorization, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list parameters = { 0 };

	if (find_challenge(challenges, "Bearer", &parameters))
		return get_token(login, curl, &parameters, ret_authorization, err);
	if (!find_challenge(challenges, "Basic", &parameters) || !login->credentials->basic)
		return fcvm_fail(err, -EACCES, "the registry wants a login");
	return asprintf(ret_authorization, "Basic %s", login->credentials->basic) < 0
		       ? fcvm_fail_memory(err)
		       : 0;
}
