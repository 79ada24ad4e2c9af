/* Results on standard output: JSON for programs, and tables for people. */
#pragma once

#include "cli/format.h"

int cli_print_json(const cJSON *json, struct fcvm_error *err);

/* Prints a line of text that a stranger may have written. */
void cli_print_line(const char *text);

/*
 * Prints a table with a column for each of `headings`, which end with NULL. `add_rows` appends the
 * cells of any number of rows for one of `items`.
 */
int cli_print_table(const char *const *headings, const cJSON *items,
		    void (*add_rows)(const cJSON *item, struct fcvm_list *cells),
		    struct fcvm_error *err);

/* A listing in any of its forms. If quiet, each item is its member `name_key` alone. */
struct cli_listing {
	bool as_json, is_quiet;
	const char *name_key;
	const char *const *headings;
	void (*add_rows)(const cJSON *item, struct fcvm_list *cells);
	const char *format; /* may be NULL */
	cli_viewer *viewer;
};

int cli_print_listing(const struct cli_listing *listing, const cJSON *items,
		      struct fcvm_error *err);
