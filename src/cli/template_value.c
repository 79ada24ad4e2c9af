#include "cli/template_value.h"

#include <string.h>

#include "text/printable.h"

/*
 * cJSON uses `valueint` only in numbers and booleans, and `valuestring` only in strings. It copies
 * and frees them in any value, so they can carry these marks and a container's text.
 */
enum {
	IS_TRUSTED = 2,
	IS_STRUCT
};

cJSON *template_as_struct(cJSON *object)
{
	if (object)
		object->valueint = IS_STRUCT;
	return object;
}

cJSON *template_with_text(cJSON *value, const char *text)
{
	if (cJSON_IsObject(value) || cJSON_IsArray(value))
		value->valuestring = strdup(text ?: "");
	return value;
}

cJSON *template_strings(const cJSON *array)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	cJSON *copy = cJSON_IsArray(array) ? cJSON_Duplicate(array, true) : cJSON_CreateArray();
	const cJSON *item;

	fcvm_buffer_append_text(&text, "[");
	cJSON_ArrayForEach(item, copy)
		fcvm_buffer_printf(&text, "%s%s", value_text(item) ?: "", item->next ? " " : "");
	fcvm_buffer_append_text(&text, "]");
	return template_with_text(copy, fcvm_buffer_text(&text));
}

cJSON *value_new_trusted(const char *text)
{
	cJSON *value = text ? cJSON_CreateString(text) : NULL;

	if (value)
		value->valueint = IS_TRUSTED;
	return value;
}

bool value_is_struct(const cJSON *value)
{
	return cJSON_IsObject(value) && value->valueint == IS_STRUCT;
}

bool value_is_true(const cJSON *value)
{
	if (cJSON_IsString(value))
		return value->valuestring[0];
	if (cJSON_IsNumber(value))
		return value->valuedouble != 0;
	return cJSON_IsTrue(value) || (value && value->child);
}

const char *value_text(const cJSON *value)
{
	return value ? value->valuestring : NULL;
}

static void append(struct fcvm_buffer *out, const char *text, bool is_trusted)
{
	size_t start = out->length;

	if (!text || start > TEMPLATE_MAX_BYTES) {
		out->failed = true;
		return;
	}
	fcvm_buffer_append_text(out, text);
	if (!is_trusted && fcvm_buffer_text(out))
		fcvm_make_printable(fcvm_buffer_text(out) + start);
}

void value_print_json(const cJSON *value, struct fcvm_buffer *out)
{
	FCVM_AUTO_FREE char *json = value ? cJSON_PrintUnformatted(value) : strdup("null");

	append(out, json, false);
}

void value_print(const cJSON *value, struct fcvm_buffer *out)
{
	if (value_text(value))
		append(out, value_text(value), value->valueint == IS_TRUSTED);
	else if (cJSON_IsNumber(value) && value->valuedouble >= 1e15 && value->valuedouble < 1e21)
		fcvm_buffer_printf(out, "%.0f", value->valuedouble);
	else if (value && !cJSON_IsNull(value))
		value_print_json(value, out);
}
