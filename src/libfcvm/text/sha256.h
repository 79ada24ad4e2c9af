/* The end of a SHA-256 sum, which Nettle 3 and 4 spell differently. */
#pragma once

#include <nettle/sha2.h>
#include <nettle/version.h>

#include "text/format.h"

static inline void fcvm_sha256_finish_bytes(struct sha256_ctx *hash,
					    uint8_t sum[SHA256_DIGEST_SIZE])
{
#if NETTLE_VERSION_MAJOR >= 4
	sha256_digest(hash, sum);
#else
	sha256_digest(hash, SHA256_DIGEST_SIZE, sum);
#endif
}

/* Writes 64 digits and a NUL. */
static inline void fcvm_sha256_finish(struct sha256_ctx *hash, char *text)
{
	uint8_t sum[SHA256_DIGEST_SIZE];

	fcvm_sha256_finish_bytes(hash, sum);
	fcvm_format_hex(sum, sizeof(sum), text);
}
