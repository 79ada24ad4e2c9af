/*
 * The logins that Docker and Podman have stored: in their auth files, or with a credential helper.
 */
#pragma once

#include "text/reference.h"

struct credentials {
	char *basic;	      /* base64 of user:password, or NULL */
	char *identity_token; /* an OAuth refresh token, or NULL */

	/* Why a helper gave none. A public image needs none, so this is said only if a login is. */
	struct fcvm_error helper_problem;
};

/* `auth_file` replaces the usual search, unless NULL. Finding no login is no failure. */
int credentials_find(const struct fcvm_reference *reference, const char *auth_file,
		     struct credentials *credentials, struct fcvm_error *err);
void credentials_free(struct credentials *credentials);
