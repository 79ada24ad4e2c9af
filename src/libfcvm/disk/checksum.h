#pragma once

#include "core/base.h"

struct fcvm_checksum {
	char digits[33];
};

/*
 * Of a file's length and contents, wherever its holes are. It is quick, and finds damage but not
 * forgery. Returns a negative errno on failure.
 */
int fcvm_checksum_file(int dirfd, const char *path, struct fcvm_checksum *ret);

/* A shorter sum, of bytes in memory. */
uint64_t fcvm_checksum_bytes(const void *bytes, size_t size);
