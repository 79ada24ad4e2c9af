/*
 * The logins that Docker and Podman have stored: in their auth files, or with a credential helper.
 */
#pragma once

#include "core/buffer.h"
#include "core/list.h"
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

/* In the order in which they are searched. Docker's is the last. */
void auth_list_usual_files(struct fcvm_list *paths);

/* Whether a key in such a file stands for all of a registry; and the key that Docker gives it. */
bool auth_key_is_for(const char *key, const char *registry);
const char *auth_key_of(const char *registry);

/* Finding no login is no failure. */
int credentials_find(const struct fcvm_reference *reference, const struct auth_file *auth_file,
		     struct credentials *credentials, struct fcvm_error *err);
void credentials_set_password(struct credentials *credentials, const char *user,
			      const char *password);
bool credentials_exist(const struct credentials *credentials);
void credentials_free(struct credentials *credentials);
