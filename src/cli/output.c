#include "cli/output.h"

#include <stdio.h>
#include <string.h>

#include "text/printable.h"

#define GAP 3

int cli_print_json(const cJSON *json, struct fcvm_error *err)
{
	FCVM_AUTO_FREE char *text = cJSON_Print(json);

	if (!text)
		return fcvm_fail_memory(err);
	/* cJSON escapes the ASCII controls in strings. This catches the rest, and bad UTF-8. */
	for (char *piece = text; *piece;) {
		size_t length = strcspn(piece, "\n\t");
		char layout = piece[length];

		piece[length] = '\0';
		fcvm_make_printable(piece);
		piece[length] = layout;
		piece += length + (layout != '\0');
	}
	puts(text);
	return 0;
}

void cli_print_line(const char *text)
{
	FCVM_AUTO_FREE char *line = strdup(text);

	if (line) {
		fcvm_make_printable(line);
		puts(line);
	}
}

static size_t count_characters(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

int cli_print_table(const char *const *headings, const cJSON *items,
		    void (*add_rows)(const cJSON *item, struct fcvm_list *cells),
		    struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list cells = { 0 };
	const cJSON *item;
	size_t columns = 0;

	do
		fcvm_list_add(&cells, headings[columns]);
	while (headings[++columns]);
	cJSON_ArrayForEach(item, items)
		add_rows(item, &cells);
	FCVM_AUTO_FREE size_t *widths = calloc(columns, sizeof(*widths));

	if (cells.failed || !widths)
		return fcvm_fail_memory(err);
	for (size_t i = 0; i < cells.count; i++) {
		fcvm_make_printable(cells.items[i]);
		widths[i % columns] = MAX(widths[i % columns], count_characters(cells.items[i]));
	}
	for (size_t i = 0; i < cells.count; i++) {
		bool ends_row = (i + 2) % columns == 0 && !cells.items[i + 1][0];
		size_t padding =
			ends_row ? 0 : widths[i % columns] + GAP - count_characters(cells.items[i]);

		if ((i + 1) % columns == 0)
			puts(cells.items[i]);
		else
			printf("%s%*s", cells.items[i], (int)padding, "");
	}
	return 0;
}

int cli_print_listing(const struct cli_listing *listing, const cJSON *items, struct fcvm_error *err)
{
	const cJSON *item;

	if (listing->format && !listing->is_quiet)
		return cli_print_formatted(listing->format, items, listing->viewer, err);
	if (listing->as_json)
		return cli_print_json(items, err);
	if (!listing->is_quiet)
		return cli_print_table(listing->headings, items, listing->add_rows, err);
	cJSON_ArrayForEach(item, items)
		cli_print_line(fcvm_json_text(item, listing->name_key));
	return 0;
}
