#include "progress.h"

#include <stdio.h>

#include "core/clock.h"
#include "text/format.h"

#define REDRAW_MS 100
#define CLEAR_LINE "\r\033[K"

void progress_begin(struct progress *progress, const char *title, uint64_t total_bytes)
{
	progress->title = title;
	progress->total_bytes = total_bytes;
}

void progress_draw(struct progress *progress, uint64_t bytes)
{
	if (!progress->is_shown || fcvm_now_ms() - progress->drawn_ms < REDRAW_MS)
		return;
	progress->drawn_ms = fcvm_now_ms();
	dprintf(STDERR_FILENO, CLEAR_LINE "%s: %s of %s", progress->title,
		fcvm_format_size(MIN(bytes, progress->total_bytes)).text,
		fcvm_format_size(progress->total_bytes).text);
}

void progress_end(struct progress *progress)
{
	if (progress->drawn_ms)
		dprintf(STDERR_FILENO, CLEAR_LINE);
	progress->drawn_ms = 0;
}
