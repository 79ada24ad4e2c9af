#include "text/json.h"

#include <string.h>

/* Beyond this a double has gaps between whole numbers. */
#define LARGEST_EXACT 9007199254740992.0

cJSON *fcvm_json_get(const cJSON *object, const char *key)
{
	return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *fcvm_json_text(const cJSON *object, const char *key)
{
	return cJSON_GetStringValue(fcvm_json_get(object, key)) ?: "";
}

int64_t fcvm_json_number(const cJSON *object, const char *key)
{
	double number = cJSON_GetNumberValue(fcvm_json_get(object, key));

	return number >= -LARGEST_EXACT && number <= LARGEST_EXACT ? (int64_t)number : 0;
}

bool fcvm_json_flag(const cJSON *object, const char *key)
{
	return cJSON_IsTrue(fcvm_json_get(object, key));
}

void fcvm_json_strings(const cJSON *object, const char *key, struct fcvm_list *list)
{
	const cJSON *array = fcvm_json_get(object, key), *item;

	cJSON_ArrayForEach(item, array)
		if (cJSON_IsString(item))
			fcvm_list_add(list, item->valuestring);
}

void fcvm_json_set(cJSON *object, const char *key, cJSON *value)
{
	bool taken = fcvm_json_get(object, key)
			     ? cJSON_ReplaceItemInObjectCaseSensitive(object, key, value)
			     : cJSON_AddItemToObject(object, key, value);

	if (!taken)
		cJSON_Delete(value);
}

void fcvm_json_set_text(cJSON *object, const char *key, const char *text)
{
	fcvm_json_set(object, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void fcvm_json_set_number(cJSON *object, const char *key, int64_t number)
{
	fcvm_json_set(object, key, cJSON_CreateNumber((double)number));
}

void fcvm_json_set_flag(cJSON *object, const char *key, bool flag)
{
	fcvm_json_set(object, key, cJSON_CreateBool(flag));
}

void fcvm_json_set_strings(cJSON *object, const char *key, const struct fcvm_list *list)
{
	cJSON *array = cJSON_CreateArray();

	for (size_t i = 0; array && i < list->count; i++)
		fcvm_json_append(array, cJSON_CreateString(list->items[i]));
	fcvm_json_set(object, key, array);
}

void fcvm_json_append(cJSON *array, cJSON *item)
{
	if (!cJSON_AddItemToArray(array, item))
		cJSON_Delete(item);
}

static int newer_first(const void *a, const void *b)
{
	return strcmp(fcvm_json_text(*(cJSON *const *)b, "created_at"),
		      fcvm_json_text(*(cJSON *const *)a, "created_at"));
}

int fcvm_json_sort_newest_first(cJSON *array)
{
	size_t count = (size_t)cJSON_GetArraySize(array);
	FCVM_AUTO_FREE cJSON **items = calloc(count + 1, sizeof(cJSON *));

	if (!array || !items)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		items[i] = cJSON_DetachItemFromArray(array, 0);
	qsort(items, count, sizeof(cJSON *), newer_first);
	for (size_t i = 0; i < count; i++)
		fcvm_json_append(array, items[i]);
	return 0;
}
