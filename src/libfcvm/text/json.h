/* Reading JSON that may have any shape, and building it from fcvm's types. */
#pragma once

#include <cJSON.h>

#include "core/list.h"

static inline void fcvm_json_free_at(cJSON **json)
{
	cJSON_Delete(*json);
}

#define FCVM_AUTO_JSON FCVM_CLEANUP(fcvm_json_free_at)

/*
 * These take NULL for `object`. A member that is missing or of another type gives "", 0 or false.
 */
cJSON *fcvm_json_get(const cJSON *object, const char *key);
const char *fcvm_json_text(const cJSON *object, const char *key);
int64_t fcvm_json_number(const cJSON *object, const char *key);
bool fcvm_json_flag(const cJSON *object, const char *key);

/* Appends the strings of an array to `list`. */
void fcvm_json_strings(const cJSON *object, const char *key, struct fcvm_list *list);

/* These add or replace a member. `value` is taken; a NULL `text` becomes null. */
void fcvm_json_set(cJSON *object, const char *key, cJSON *value);
void fcvm_json_set_text(cJSON *object, const char *key, const char *text);
void fcvm_json_set_number(cJSON *object, const char *key, int64_t number);
void fcvm_json_set_flag(cJSON *object, const char *key, bool flag);
void fcvm_json_set_strings(cJSON *object, const char *key, const struct fcvm_list *list);

/* Takes `item`, which may be NULL. */
void fcvm_json_append(cJSON *array, cJSON *item);

/* Orders an array of objects by their "created_at". */
int fcvm_json_sort_newest_first(cJSON *array);
