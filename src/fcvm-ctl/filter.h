/* Docker's --filter. */
#pragma once

#include "core/error.h"
#include "text/json.h"

/*
 * Returns 1 if a VM's record passes `filters`, each KEY=VALUE: one of each key's, and every label.
 * If `record` is NULL, it only checks them.
 */
int filter_passes(const struct fcvm_list *filters, const cJSON *record, struct fcvm_error *err);
