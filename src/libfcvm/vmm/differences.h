/* Finding a guest's changes by comparing its pages with those that were saved. */
#pragma once

#include "layer/table.h"

struct fcvm_comparison {
	int memory;	  /* a file that has the guest's memory */
	uint64_t address; /* at this offset */
	int out;	  /* gets each page that differs, at its own offset */

	struct fcvm_table *saved; /* if NULL, every page differs */
	bool is_whole;		  /* a page that it lacks was zeros. Otherwise that differs */

	uint8_t *now, *before; /* the functions' own */
};

int fcvm_comparison_open(struct fcvm_comparison *comparison);
void fcvm_comparison_close(struct fcvm_comparison *comparison);

int fcvm_copy_differences(const struct fcvm_comparison *comparison, uint64_t page, size_t count);

/* For a guest whose memory is a sparse file, and a table that is whole. */
int fcvm_copy_file_differences(int memory, struct fcvm_table *saved, int out,
			       struct fcvm_error *err);
