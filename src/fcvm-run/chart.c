#include "chart.h"

#include <stdio.h>
#include <string.h>

/* In pixels. */
#define WIDTH 1400
#define LEFT 90
#define RIGHT 20
#define TOP 60
#define ROW_HEIGHT 28
#define LINE_HEIGHT 17
#define CHARACTER_WIDTH 7.3

#define MAX_TICKS 12
#define LISTED_SPANS 12

static const char *const colours[][2] = {
	{ "#8ab8e6", "#b5d2f0" }, { "#c3a6e0", "#d9c7ec" }, { "#f0a860", "#f6c896" },
	{ "#e8d060", "#f0e098" }, { "#86c98f", "#b2ddb8" }, { "#7fcfcf", "#aee2e2" },
};

static double ms(int64_t us)
{
	return (double)us / 1000;
}

static int64_t duration_of(const struct span *span)
{
	return span->end_us - span->start_us;
}

static double x_of(const struct chart *chart, int64_t us)
{
	return LEFT + (double)(WIDTH - LEFT - RIGHT) * (double)us / (double)MAX(chart->total_us, 1);
}

static void put_text(const char *text, size_t limit, struct fcvm_buffer *out)
{
	for (; *text && limit > 0; text++, limit--)
		if (strchr("<>&", *text))
			fcvm_buffer_printf(out, "&#%d;", *text);
		else
			fcvm_buffer_append(out, *text >= ' ' && *text <= '~' ? text : "?", 1);
}

static void draw_label(double x, int y, const char *text, size_t limit, struct fcvm_buffer *out)
{
	fcvm_buffer_printf(out, "<text x=\"%.1f\" y=\"%d\">", x, y);
	put_text(text, limit, out);
	fcvm_buffer_append_text(out, "</text>\n");
}

/* The steps are 1, 2, 5, 10 and so on. */
static void draw_axis(const struct chart *chart, int bottom, struct fcvm_buffer *out)
{
	int64_t step_us = 1000;

	for (int i = 0; chart->total_us / step_us > MAX_TICKS; i++)
		step_us = i % 3 == 1 ? step_us * 5 / 2 : step_us * 2;
	for (int64_t us = 0; us <= chart->total_us; us += step_us)
		fcvm_buffer_printf(
			out,
			"<path d=\"M%.1f %dV%d\" stroke=\"#ccc\"/>"
			"<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g ms</text>\n",
			x_of(chart, us), TOP - 6, bottom, x_of(chart, us), TOP - 10, ms(us));
}

static void draw_span(const struct chart *chart, const struct span *span, int y, bool is_odd,
		      struct fcvm_buffer *out)
{
	double x = x_of(chart, span->start_us), width = x_of(chart, span->end_us) - x;
	size_t room = (size_t)(MAX(width - 4, 0) / CHARACTER_WIDTH);

	fcvm_buffer_printf(
		out, "<rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" fill=\"%s\"><title>",
		x, y, width, ROW_HEIGHT - 3, colours[span->row % FCVM_COUNT(colours)][is_odd]);
	put_text(span->name, SIZE_MAX, out);
	fcvm_buffer_printf(out, ": %.2f ms</title></rect>\n", ms(duration_of(span)));
	if (room >= 4)
		draw_label(x + 2, y + LINE_HEIGHT, span->name, room, out);
}

/* Returns where the next row starts. One with no spans takes no room. */
static int draw_row(const struct chart *chart, unsigned row, int y, struct fcvm_buffer *out)
{
	size_t count = 0;

	for (const struct span *span = chart->spans; span < chart->spans + chart->count; span++)
		if (span->row == row)
			draw_span(chart, span, y, count++ % 2, out);
	if (count > 0)
		draw_label(10, y + LINE_HEIGHT, chart->row_titles[row], SIZE_MAX, out);
	return count > 0 ? y + ROW_HEIGHT : y;
}

static bool is_before(const struct span *a, const struct span *b)
{
	return duration_of(a) > duration_of(b) || (duration_of(a) == duration_of(b) && a < b);
}

/* Most spans are too narrow for their names. */
static int list_longest(const struct chart *chart, int y, struct fcvm_buffer *out)
{
	const struct span *last = NULL;
	char line[128];

	for (size_t listed = 0; listed < MIN(chart->count, LISTED_SPANS); listed++) {
		const struct span *next = NULL;

		for (const struct span *span = chart->spans; span < chart->spans + chart->count;
		     span++)
			if ((!last || is_before(last, span)) && (!next || is_before(span, next)))
				next = span;
		if (!next)
			break;
		last = next;
		snprintf(line, sizeof(line), "%9.2f ms  %-10s %s", ms(duration_of(last)),
			 chart->row_titles[last->row], last->name);
		draw_label(LEFT, y += LINE_HEIGHT, line, SIZE_MAX, out);
	}
	return y;
}

void chart_draw(const struct chart *chart, struct fcvm_buffer *out)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer body = { 0 };
	int rows_end = TOP;

	for (unsigned row = 0; chart->row_titles[row]; row++)
		rows_end = draw_row(chart, row, rows_end, &body);
	int height = list_longest(chart, rows_end + LINE_HEIGHT / 2, &body) + LINE_HEIGHT;

	fcvm_buffer_printf(out,
			   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
			   "font-family=\"monospace\" font-size=\"12\" xml:space=\"preserve\">\n"
			   "<style>text { pointer-events: none }</style>\n"
			   "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
			   "<text x=\"10\" y=\"22\" font-size=\"15\">",
			   WIDTH, height);
	put_text(chart->title, SIZE_MAX, out);
	fcvm_buffer_printf(out, ": %.1f ms</text>\n", ms(chart->total_us));
	draw_axis(chart, rows_end, out);
	fcvm_buffer_append(out, body.data, body.length);
	fcvm_buffer_append_text(out, "</svg>\n");
	out->failed |= body.failed;
}
