/* Docker's --format: json, table, a template, or "table" and a template. */
#pragma once

#include "cli/template.h"
#include "text/option.h"

/* const char *: checks the template. A bare "table" is the usual listing, and gives NULL. */
fcvm_option_parser cli_as_format;

#define CLI_FORMAT_OPTION(target)                                                                  \
	{                                                                                          \
		"format", "TEMPLATE", "print json, or fill in a template of fcvm-format(7)",       \
			cli_as_format, target                                                      \
	}

/* Adds Docker's members to `view`, which starts as a copy of `record`. That may be empty. */
typedef void cli_viewer(const cJSON *record, cJSON *view);

/* Prints a line for each of an array of records, or for one. */
int cli_print_formatted(const char *format, const cJSON *records, cli_viewer *viewer,
			struct fcvm_error *err);
int cli_print_one_formatted(const char *format, const cJSON *record, cli_viewer *viewer,
			    struct fcvm_error *err);

/* Sets a member to a copy of `value`, or to null. */
void cli_view_copy(cJSON *view, const char *key, const cJSON *value);

/* Adds and returns a member that is a struct. */
cJSON *cli_view_add_struct(cJSON *view, const char *key);

/* Sets "Labels" to a map that prints as Docker's listings have it: a=1,b=2. */
void cli_view_set_labels(cJSON *view, const cJSON *labels);

/* Copies the members of an OCI configuration's "config", with Go's zero for each that it lacks. */
void cli_view_set_defaults(cJSON *config, const cJSON *defaults);
