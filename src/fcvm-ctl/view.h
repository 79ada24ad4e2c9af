/* VMs' records as Docker's --format and --filter see them. */
#pragma once

#include "core/error.h"
#include "text/json.h"

/* "running", or "exited (137, oom)". */
const char *view_status(const cJSON *record, char text[64]);

/* These check their arguments even for no record, when `record` is NULL. */

/* Prints a line: the record for "json", or else `format` with each {{.Field}} filled in. */
int view_print(const char *format, const cJSON *record, bool for_listing, struct fcvm_error *err);

/* Returns 1 if the record passes `filters`, each KEY=VALUE: one of each key's, and every label. */
int view_matches(const struct fcvm_list *filters, const cJSON *record, struct fcvm_error *err);
