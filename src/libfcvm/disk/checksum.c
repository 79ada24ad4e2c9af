#include "disk/checksum.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Compiled in, which spares each program the loading of a library. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/error.h"
#include "core/frame.h"
#include "disk/sparse.h"
#include "text/format.h"

static void add_number(XXH3_state_t *state, uint64_t number)
{
	uint8_t bytes[8];

	fcvm_store_le(bytes, sizeof(bytes), number);
	XXH3_128bits_update(state, bytes, sizeof(bytes));
}

static int add_pages(void *state, const uint8_t *bytes, size_t size, uint64_t offset)
{
	for (size_t at = 0; at < size; at += FCVM_PAGE_SIZE) {
		if (fcvm_page_is_zero(bytes + at, size - at))
			continue;
		add_number(state, offset + at);
		XXH3_128bits_update(state, bytes + at, MIN(size - at, FCVM_PAGE_SIZE));
	}
	return 0;
}

uint64_t fcvm_checksum_bytes(const void *bytes, size_t size)
{
	return XXH3_64bits(bytes, size);
}

int fcvm_checksum_file(int dirfd, const char *path, struct fcvm_checksum *ret)
{
	FCVM_AUTO_CLOSE int fd = openat(dirfd, path, O_RDONLY | O_CLOEXEC);
	XXH3_state_t state = { 0 };
	XXH128_canonical_t sum;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return fcvm_errno();
	XXH3_128bits_reset(&state);
	add_number(&state, (uint64_t)status.st_size);
	int r = fcvm_for_each_chunk(fd, add_pages, &state);
	if (r < 0)
		return r;
	XXH128_canonicalFromHash(&sum, XXH3_128bits_digest(&state));
	fcvm_format_hex(sum.digest, sizeof(sum.digest), ret->digits);
	return 0;
}
