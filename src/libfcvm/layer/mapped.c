#include "layer/mapped.h"

#include "core/bits.h"
#include "core/io.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a map is stored as it is in memory");

static uint64_t offset_of_map(const struct fcvm_table *table, size_t region)
{
	return (table->page_count + region) * FCVM_PAGE_SIZE;
}

int fcvm_map_read(struct fcvm_table *table, int number, size_t region, struct fcvm_map *ret_map)
{
	return fcvm_table_read_file(table, number, ret_map, sizeof(*ret_map),
				    offset_of_map(table, region));
}

int fcvm_map_write(const struct fcvm_table *table, int fd, size_t region,
		   const struct fcvm_map *map)
{
	return fcvm_pwrite_all(fd, map, sizeof(*map), offset_of_map(table, region));
}

int fcvm_table_lay_mapped(struct fcvm_table *table, int number, size_t region,
			  const struct fcvm_map *map)
{
	uint64_t first = region * FCVM_REGION_PAGES, count = fcvm_region_pages(table, region);
	uint64_t index = fcvm_bits_find(map->bits, 0, count, true);
	struct fcvm_extent data = { 0 };
	bool covers_any = index < count;

	for (; index < count; index = fcvm_bits_find(map->bits, index + 1, count, true)) {
		uint64_t page = first + index, offset = page * FCVM_PAGE_SIZE;

		if (offset >= data.end) {
			data.end = offset;
			int r = fcvm_table_next_extent(table, number, &data);
			if (r < 0)
				return r;
			if (r == 0)
				data.start = data.end = UINT64_MAX;
		}
		table->sources[page] = offset >= data.start
					       ? fcvm_source(FCVM_SOURCE_FILE, number, page)
					       : fcvm_source(FCVM_SOURCE_ZERO, 0, 0);
	}
	return covers_any;
}
