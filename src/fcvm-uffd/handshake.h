/* What Firecracker sends its page-fault handler: a JSON array of regions, and the userfaultfd. */
#pragma once

#include "core/error.h"
#include "disk/sparse.h"

#define MAX_REGIONS 64

/* Pages are those of 4 KiB in the memory that is served. */
struct region {
	uint64_t address;
	uint64_t first_page, page_count;
	size_t unit; /* how many of them make one of the region's own */
};

static inline uint64_t region_end(const struct region *region)
{
	return region->first_page + region->page_count;
}

static inline uint64_t region_address_of(const struct region *region, uint64_t page)
{
	return region->address + (page - region->first_page) * FCVM_PAGE_SIZE;
}

struct layout {
	struct region regions[MAX_REGIONS];
	size_t count;
};

/* Fails with -EAGAIN if the text may be only a part. */
int handshake_parse(const char *text, size_t length, uint64_t page_count, struct layout *ret_layout,
		    struct fcvm_error *err);

/* Sets `*ret_uffd` if one came, even if the rest is refused. */
int handshake_receive(int socket, uint64_t page_count, struct layout *ret_layout, int *ret_uffd,
		      struct fcvm_error *err);

/* Each is NULL if there is none. */
const struct region *region_at_address(const struct layout *layout, uint64_t address);
const struct region *region_at_page(const struct layout *layout, uint64_t page);
