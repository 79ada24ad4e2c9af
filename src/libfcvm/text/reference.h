/* Image names, in the grammar that Docker and the OCI distribution spec share. */
#pragma once

#include "core/error.h"

#define FCVM_DIGEST_LENGTH 64
#define FCVM_DIGEST_PREFIX "sha256:"

/* Podman puts this before the name of an image that it builds, and finds the image without it. */
#define FCVM_LOCAL_PREFIX "localhost/"

struct fcvm_reference {
	char registry[256];
	char repository[256];
	char tag[129];			     /* empty if there is a digest */
	char digest[FCVM_DIGEST_LENGTH + 1]; /* without its prefix; empty if there is a tag */

	/* As the store keys it: docker.io/library/nginx:latest for nginx. */
	char name[768];
};

int fcvm_reference_parse(const char *text, struct fcvm_reference *ret, struct fcvm_error *err);

/* The same for a name that is to be given to an image, and so cannot have a digest. */
int fcvm_reference_parse_new(const char *text, struct fcvm_reference *ret, struct fcvm_error *err);

/*
 * Whether two names, as people type them, can be the same: either may leave out "localhost/".
 * A `pattern` with neither tag nor digest stands for all of its repository.
 */
bool fcvm_reference_matches(const char *name, const char *pattern);

/* The part of a full name that people type: nginx:latest. */
const char *fcvm_reference_familiar(const char *name);

/* The digits of a well-formed "sha256:..." digest, or NULL. */
const char *fcvm_digest_digits(const char *digest);
