/*
 * A layer that can be written to. It has each page at its own offset, and after the last a map with
 * a bit for each page that it covers. A covered hole is zeros.
 *
 * Holes alone could not say what it covers, since file systems and backups move them about.
 */
#pragma once

#include "layer/table.h"

/* What one page of the map stands for. Disks are laid region by region, as they are used. */
#define FCVM_REGION_PAGES (FCVM_PAGE_SIZE * 8)
#define FCVM_REGION_SIZE (FCVM_REGION_PAGES * FCVM_PAGE_SIZE)

struct fcvm_map {
	uint64_t bits[FCVM_PAGE_SIZE / sizeof(uint64_t)];
};

static inline size_t fcvm_region_count(const struct fcvm_table *table)
{
	return howmany(table->page_count, FCVM_REGION_PAGES);
}

/* The last region may be short. */
static inline size_t fcvm_region_pages(const struct fcvm_table *table, size_t region)
{
	return MIN(FCVM_REGION_PAGES, table->page_count - region * FCVM_REGION_PAGES);
}

static inline uint64_t fcvm_mapped_length(const struct fcvm_table *table)
{
	return (table->page_count + fcvm_region_count(table)) * FCVM_PAGE_SIZE;
}

int fcvm_map_read(struct fcvm_table *table, int number, size_t region, struct fcvm_map *ret_map);
int fcvm_map_write(const struct fcvm_table *table, int fd, size_t region,
		   const struct fcvm_map *map);

/* Lays one region of a layer that is open. Returns 1 if it covers anything there. */
int fcvm_table_lay_mapped(struct fcvm_table *table, int number, size_t region,
			  const struct fcvm_map *map);
