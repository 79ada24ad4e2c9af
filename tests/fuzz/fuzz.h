/* What libFuzzer's targets share. */
#pragma once

#include <string.h>
#include <sys/mman.h>

#include "core/io.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition)
{
	if (!condition)
		abort();
}

/* On the heap and no longer than it is, so that a sanitizer sees any read beyond it. */
static inline char *text_of(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	require(text);
	return text;
}

static inline int file_of(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	require(fcvm_pwrite_all(fd, data, size, 0) == 0);
	return fd;
}

/* A small file system of its own, which is also the store. */
static inline const char *fuzz_place(void)
{
	const char *path = getenv("FUZZ_PLACE");

	require(path && setenv("FCVM_BASE_DIR", path, true) == 0);
	return path;
}
