/* Arrays of bits, in words of 64. */
#pragma once

#include "core/base.h"

#define FCVM_WORD_BITS 64

/* All clear. The caller frees it. */
static inline uint64_t *fcvm_bits_new(uint64_t count)
{
	return calloc(howmany(count, FCVM_WORD_BITS), sizeof(uint64_t));
}

static inline bool fcvm_bit(const uint64_t *bits, uint64_t index)
{
	return bits[index / FCVM_WORD_BITS] >> index % FCVM_WORD_BITS & 1;
}

/* It writes only what changes, as a large array takes no memory until then. */
static inline void fcvm_bits_set(uint64_t *bits, uint64_t first, uint64_t count, bool value)
{
	for (uint64_t index = first; index < first + count; index++)
		if (fcvm_bit(bits, index) != value)
			bits[index / FCVM_WORD_BITS] ^= 1ULL << index % FCVM_WORD_BITS;
}

/* The first bit from `index` on that has `value`, or else `end`. */
static inline uint64_t fcvm_bits_find(const uint64_t *bits, uint64_t index, uint64_t end,
				      bool value)
{
	for (; index < end; index += FCVM_WORD_BITS - index % FCVM_WORD_BITS) {
		uint64_t word = bits[index / FCVM_WORD_BITS];
		uint64_t wanted = (value ? word : ~word) >> index % FCVM_WORD_BITS;

		if (wanted)
			return MIN(index + (uint64_t)__builtin_ctzll(wanted), end);
	}
	return end;
}

/* How many bits just before `index` are set, up to `limit`. */
static inline size_t fcvm_bits_before(const uint64_t *bits, uint64_t index, size_t limit)
{
	size_t count = 0;

	while (count < MIN(limit, index) && fcvm_bit(bits, index - count - 1))
		count++;
	return count;
}
