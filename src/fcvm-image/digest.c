#include "digest.h"

#include <string.h>

#include "text/sha256.h"

struct digest digest_finish(struct sha256_ctx *hash)
{
	struct digest digest;

	fcvm_sha256_finish(hash, digest.digits);
	return digest;
}

struct digest digest_of(const void *bytes, size_t size)
{
	struct sha256_ctx hash;

	sha256_init(&hash);
	if (size > 0)
		sha256_update(&hash, size, bytes);
	return digest_finish(&hash);
}

int digest_parse(const char *text, struct digest *ret, struct fcvm_error *err)
{
	const char *digits = fcvm_digest_digits(text);

	if (!digits)
		return fcvm_fail(err, -EINVAL, "\"%.150s\" is not a SHA-256 digest", text);
	memcpy(ret->digits, digits, sizeof(ret->digits));
	return 0;
}

int digest_check(const struct digest *expected, struct digest actual, struct fcvm_error *err)
{
	if (!expected->digits[0] || strcmp(expected->digits, actual.digits) == 0)
		return 0;
	return fcvm_fail(err, -EBADMSG, "wrong digest: expected sha256:%s but got sha256:%s",
			 expected->digits, actual.digits);
}
