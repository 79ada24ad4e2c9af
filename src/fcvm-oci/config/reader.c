#include "config/reader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/io.h"
#include "text/parse.h"

int reader_parse(const char *text, const char *name, cJSON **ret_json, struct fcvm_error *err)
{
	const char *end = text = fcvm_skip_bom(text);
	FCVM_AUTO_JSON cJSON *json = cJSON_ParseWithOpts(text, &end, true);

	if (!cJSON_IsObject(json))
		return fcvm_fail(err, -EINVAL, "%s is not a JSON object; see byte %td", name,
				 json ? 0 : end - text);
	*ret_json = FCVM_TAKE(json);
	return 0;
}

int reader_load(int dirfd, const char *path, cJSON **ret_json, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	bool is_input = strcmp(path, "-") == 0;
	const char *name = is_input ? "the input" : path;
	int r = is_input ? fcvm_read_to_end(STDIN_FILENO, MAX_CONFIG_SIZE, &contents)
			 : fcvm_read_file(dirfd, path, MAX_CONFIG_SIZE, &contents);

	if (r == -EFBIG)
		return fcvm_fail(err, r, "%s is larger than %zu MiB", name,
				 MAX_CONFIG_SIZE / FCVM_MIB);
	if (r < 0)
		return fcvm_fail_code(err, r, "read %s", name);
	return reader_parse(fcvm_buffer_text(&contents) ?: "", name, ret_json, err);
}

void reader_fail(struct reader *reader, const char *format, ...)
{
	va_list args;

	if (reader->result < 0)
		return;
	va_start(args, format);
	vsnprintf(reader->err->message, sizeof(reader->err->message), format, args);
	va_end(args);
	reader->result = -EINVAL;
}

void reader_check(struct reader *reader, int result, const struct fcvm_error *failure)
{
	if (result < 0)
		reader_fail(reader, "%s", failure->message);
}

typedef cJSON_bool type_test(const cJSON *item);

static const cJSON *read_member(struct reader *reader, const cJSON *parent, const char *key,
				type_test *is_right, const char *type)
{
	const cJSON *member = fcvm_json_get(parent, key);

	if (reader->result < 0 || !member || cJSON_IsNull(member))
		return NULL;
	if (!is_right(member))
		reader_fail(reader, "\"%.100s\" is not %s", key, type);
	return reader->result < 0 ? NULL : member;
}

static const cJSON *read_array(struct reader *reader, const cJSON *parent, const char *key,
			       type_test *is_right, const char *type)
{
	const cJSON *array = read_member(reader, parent, key, cJSON_IsArray, type), *item;

	cJSON_ArrayForEach(item, array)
		if (!is_right(item))
			reader_fail(reader, "\"%.100s\" is not %s", key, type);
	return reader->result < 0 ? NULL : array;
}

const cJSON *read_object(struct reader *reader, const cJSON *parent, const char *key)
{
	return read_member(reader, parent, key, cJSON_IsObject, "an object");
}

const cJSON *read_objects(struct reader *reader, const cJSON *parent, const char *key)
{
	return read_array(reader, parent, key, cJSON_IsObject, "a list of objects");
}

const char *read_text(struct reader *reader, const cJSON *parent, const char *key)
{
	return cJSON_GetStringValue(read_member(reader, parent, key, cJSON_IsString, "a string"))
		       ?: "";
}

bool read_flag(struct reader *reader, const cJSON *parent, const char *key)
{
	return cJSON_IsTrue(read_member(reader, parent, key, cJSON_IsBool, "true or false"));
}

void read_texts(struct reader *reader, const cJSON *parent, const char *key,
		struct fcvm_list *texts)
{
	if (read_array(reader, parent, key, cJSON_IsString, "a list of strings"))
		fcvm_json_strings(parent, key, texts);
	if (texts->failed)
		reader_fail(reader, "out of memory");
}

int64_t read_number(struct reader *reader, const cJSON *parent, const char *key, int64_t min,
		    int64_t max, int64_t fallback)
{
	const cJSON *member = read_member(reader, parent, key, cJSON_IsNumber, "a number");

	if (!member)
		return fallback;
	double value = member->valuedouble >= 0x1p63 ? -1 : member->valuedouble;

	if (value >= (double)min && value <= (double)max && value == (double)(int64_t)value)
		return (int64_t)value;
	reader_fail(reader, "\"%.100s\" is not a whole number from %" PRId64 " to %" PRId64, key,
		    min, max);
	return fallback;
}

/* Engines write out the zeros of what they leave alone. */
static bool asks_for_anything(const cJSON *value)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, value)
		if (asks_for_anything(item))
			return true;
	return cJSON_IsTrue(value) || (cJSON_IsNumber(value) && value->valuedouble > 0) ||
	       (cJSON_IsString(value) && *value->valuestring);
}

void reader_refuse(struct reader *reader, const cJSON *parent, const char *const *keys,
		   const char *reason)
{
	for (; *keys; keys++)
		if (asks_for_anything(fcvm_json_get(parent, *keys)))
			reader_fail(reader, "a VM cannot have \"%s\": %s", *keys, reason);
}
