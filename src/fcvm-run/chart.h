/* A flame chart as SVG: time runs across, and each row has the parts of the one above. */
#pragma once

#include "core/buffer.h"

struct span {
	unsigned row;
	int64_t start_us, end_us;
	char name[64]; /* may be a guest's words */
};

struct chart {
	const char *title;
	const char *const *row_titles; /* ends in NULL */
	const struct span *spans;
	size_t count;
	int64_t total_us;
};

void chart_draw(const struct chart *chart, struct fcvm_buffer *out);
