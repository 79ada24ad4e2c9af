/* Docker's --filter: a record must match every label, and one value of each other key. */
#pragma once

#include "core/error.h"
#include "text/json.h"

struct cli_filter_key {
	const char *name;

	/*
	 * Returns 1 for a match and 0 for none, or fails for a bad value. `subject` is NULL when
	 * only the value is to be checked.
	 */
	int (*test)(const char *value, const cJSON *subject, struct fcvm_error *err);

	/* If set, `test` gets this member of the record, such as "config.labels", and not all. */
	const char *path;
};

struct cli_filters {
	const struct cli_filter_key *keys; /* ends with a zeroed one */
	struct fcvm_list given;		   /* each is KEY=VALUE */
};

int cli_filters_check(const struct cli_filters *filters, struct fcvm_error *err);
bool cli_filters_pass(const struct cli_filters *filters, const cJSON *record);

/* Checks them, and drops the records that do not pass from an array. */
int cli_filters_apply(const struct cli_filters *filters, cJSON *records, struct fcvm_error *err);

/* Tests of a string: all of it, its start, and a regular expression; and of a map of labels. */
int cli_filter_equals(const char *value, const cJSON *text, struct fcvm_error *err);
int cli_filter_starts(const char *value, const cJSON *text, struct fcvm_error *err);
int cli_filter_matches(const char *value, const cJSON *text, struct fcvm_error *err);
int cli_filter_label(const char *value, const cJSON *labels, struct fcvm_error *err);

/* Whether `value`, which is true, false, 1 or 0, agrees with `fact`. */
int cli_filter_agrees(const char *value, bool fact, struct fcvm_error *err);
