/*
 * The logins that Docker and Podman have stored: in their auth files, or with a credential helper.
 */
#pragma once

#include "core/buffer.h"
#include "text/reference.h"

struct credentials {
	char *basic;	      /* base64 of user:password, or NULL */
	char *identity_token; /* an OAuth refresh token, or NULL */

	/* Why a helper gave none. A public image needs none, so this is said only if a login is. */
	struct fcvm_error helper_problem;
};

/* A file that replaces the usual search. It is read once for all hosts, since it may be a pipe. */
struct auth_file {
	const char *path; /* NULL if there is none */
	struct fcvm_buffer contents;
};

/* Reads `file->path`, or else what REGISTRY_AUTH_FILE names. The caller frees the contents. */
int auth_file_read(struct auth_file *file, struct fcvm_error *err);

/* Finding no login is no failure. */
int credentials_find(const struct fcvm_reference *reference, const struct auth_file *auth_file,
		     struct credentials *credentials, struct fcvm_error *err);
bool credentials_exist(const struct credentials *credentials);
void credentials_free(struct credentials *credentials);
