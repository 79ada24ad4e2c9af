/* Storing and forgetting logins, in the files and with the helpers that a pull asks. */
#pragma once

#include "credentials.h"

/*
 * `given` is the only file to use, or NULL. Otherwise the login goes into the first usual file that
 * knows of the registry, so that no older one hides it, or else into Docker's.
 *
 * `ret_clear_path` gets the file if that now holds the password itself.
 */
int auth_store(const char *given, const char *registry, const char *user, const char *password,
	       struct fcvm_buffer *ret_clear_path, struct fcvm_error *err);

/* From `given`, or from all usual files. Returns 1 if there was a login. */
int auth_forget(const char *given, const char *registry, struct fcvm_error *err);
