/* VMs' records as Docker's --format sees them. */
#pragma once

#include "core/error.h"
#include "text/json.h"

/* "running", or "exited (137, oom)". */
const char *view_status(const cJSON *record, char text[64]);

/*
 * Prints a line: the record for "json", or else `format` with each {{.Field}} filled in. If
 * `record` is NULL, it only checks `format`.
 */
int view_print(const char *format, const cJSON *record, bool for_listing, struct fcvm_error *err);
