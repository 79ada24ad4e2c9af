/* Huge arrays of zeros, which take memory only where they are written. */
#pragma once

#include <sys/mman.h>

#include "core/base.h"

/* NULL if there is no address space for it. */
static inline void *fcvm_zeros_new(size_t size)
{
	void *zeros = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (zeros == MAP_FAILED)
		return NULL;
	madvise(zeros, size, MADV_NOHUGEPAGE);
	return zeros;
}

static inline void fcvm_zeros_reset(void *zeros, size_t size)
{
	madvise(zeros, size, MADV_DONTNEED);
}

static inline void fcvm_zeros_free(void *zeros, size_t size)
{
	if (zeros)
		munmap(zeros, size);
}
