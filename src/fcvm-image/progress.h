/* One line on a terminal that says how far a transfer is. */
#pragma once

#include "core/base.h"

struct progress {
	bool is_shown;
	const char *title; /* borrowed */
	uint64_t total_bytes;
	int64_t drawn_ms; /* 0 while the line is clear */
};

void progress_begin(struct progress *progress, const char *title, uint64_t total_bytes);
void progress_draw(struct progress *progress, uint64_t bytes);
void progress_end(struct progress *progress);
