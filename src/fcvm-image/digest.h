/* SHA-256, as hexadecimal digits. */
#pragma once

#include <nettle/sha2.h>

#include "text/reference.h"

struct digest {
	char digits[FCVM_DIGEST_LENGTH + 1];
};

struct digest digest_finish(struct sha256_ctx *hash);
struct digest digest_of(const void *bytes, size_t size);

/* Reads "sha256:...". */
int digest_parse(const char *text, struct digest *ret, struct fcvm_error *err);

/* An empty `expected` matches anything. */
int digest_check(const struct digest *expected, struct digest actual, struct fcvm_error *err);
