/* Answering a registry's challenge: with the password itself, or with a token got for it. */
#pragma once

#include "credentials.h"
#include "http.h"

/*
 * Appends the parameters of the challenge for `scheme` in a WWW-Authenticate header, as name=value
 * with the name in lower case. False if the header has no such challenge.
 */
bool login_parse_challenge(const char *header, const char *scheme, struct fcvm_list *parameters);

struct login {
	const struct fcvm_reference *reference;
	const struct credentials *credentials;
	const struct http_trust *trust;
	bool allows_plain_realm;
	bool pushes;
	const char *other_repository; /* one that the token should also let it read, or NULL */
	long silence_limit_s;
};

/*
 * Gives the value for an Authorization header. Fails with -EACCES if the login is missing or wrong.
 */
int login_answer(const struct login *login, CURL *curl, const struct fcvm_list *challenges,
		 char **ret_authorization, struct fcvm_error *err);
