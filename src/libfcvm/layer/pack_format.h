/* What the reader and the writer of packs agree on. */
#pragma once

#include "core/base.h"

#define MAGIC "fcvmpack"
#define FORMAT 1

/* The header has a page to itself, so that pages that are not compressed stay aligned. */
#define AT_FORMAT 8
#define AT_COMPRESSED 12
#define AT_PAGE_COUNT 16
#define AT_CHUNK_COUNT 24
#define HEADER_SIZE 32
#define ENTRY_SIZE 16

struct entry {
	uint32_t window, covered, stored, length;
};

static inline size_t count_bits(uint32_t bits)
{
	return (size_t)__builtin_popcount(bits);
}
