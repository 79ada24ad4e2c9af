/* What a VMM tells the memory server. Whatever is accepted must lie within the memory. */
#include "fcvm-uffd/handshake.h"
#include "fuzz.h"

#define PAGE_COUNT (1 << 20)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fcvm_error err;
	struct layout layout;

	if (handshake_parse((const char *)data, size, PAGE_COUNT, &layout, &err) < 0)
		return 0;
	require(layout.count > 0 && layout.count <= MAX_REGIONS);
	for (const struct region *region = layout.regions; region < layout.regions + layout.count;
	     region++) {
		uint64_t last = region_end(region) - 1;

		require(region->first_page <= last && last < PAGE_COUNT);
		require(region_at_page(&layout, last) == region);
		require(region_at_address(&layout, region_address_of(region, last)));
	}
	return 0;
}
