#include "listing.h"

#include "core/error.h"

#define BATCH_SIZE (64 * FCVM_KIB)

int old_listing_add(struct old_listing *listing, const char *name, int64_t next_position)
{
	fcvm_list_add(&listing->names, name);
	fcvm_buffer_append(&listing->positions, &next_position, sizeof(next_position));
	listing->is_in_use = true;
	return listing->names.failed || listing->positions.failed ? -ENOMEM : 0;
}

int old_listing_read(struct old_listing *listing, int dirfd)
{
	FCVM_AUTO_FREE char *batch = malloc(BATCH_SIZE);
	ssize_t size;

	if (!batch || lseek(dirfd, 0, SEEK_SET) < 0)
		return fcvm_errno();
	while ((size = getdents64(dirfd, batch, BATCH_SIZE)) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *found = (const void *)(batch + at);

			if (old_listing_add(listing, found->d_name, found->d_off) < 0)
				return -ENOMEM;
			at += found->d_reclen;
		}
	}
	return size < 0 ? fcvm_errno() : 0;
}

int64_t old_listing_position_after(const struct old_listing *listing, size_t index)
{
	return ((const int64_t *)listing->positions.data)[index];
}

/* Starting where the last read did keeps a whole listing linear. */
size_t old_listing_seek(struct old_listing *listing, int64_t position)
{
	size_t count = listing->names.count, index = 0;

	for (size_t step = 0, start = listing->last_start; step < count; step++) {
		size_t previous = (start + step) % count;

		if (old_listing_position_after(listing, previous) == position) {
			listing->last_start = previous + 1;
			return previous + 1;
		}
	}
	/* The next entry has been removed. Positions rise, so the one after it is found. */
	while (index < count && old_listing_position_after(listing, index++) < position)
		continue;
	return index;
}

void old_listing_free(struct old_listing *listing)
{
	fcvm_list_free(&listing->names);
	fcvm_buffer_free(&listing->positions);
}
