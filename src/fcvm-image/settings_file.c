#include "settings_file.h"

#include <fcntl.h>
#include <string.h>

#include "bounds.h"
#include "core/io.h"
#include "helper.h"
#include "text/parse.h"

/* Debian 12 has no TOML parser for C. This prints the document as JSON, or else what is wrong. */
static const char toml_to_json[] =
	"import json, sys\n"
	"try:\n"
	"    import tomllib\n"
	"    text = open(0, encoding='utf-8', errors='replace').read()\n"
	"    print(json.dumps(tomllib.loads(text, parse_float=lambda _: 0), default=str))\n"
	"except ImportError:\n"
	"    print('reading it takes Python 3.11, and python3 is', sys.version.split()[0])\n"
	"except (ValueError, RecursionError) as error:\n"
	"    print('it is not TOML:', ascii(error.args[0])[1:-1])\n";

int settings_read(const char *path, struct fcvm_buffer *contents, const char **ret_text,
		  struct fcvm_error *err)
{
	int r = fcvm_read_file(AT_FDCWD, path, MAX_SETTINGS_SIZE, contents);
	if (r == -EFBIG)
		return fcvm_fail(err, r, "it is larger than the limit of %zu MiB",
				 MAX_SETTINGS_SIZE / FCVM_MIB);
	if (r < 0)
		return fcvm_fail(err, r, "%s", strerror(-r));
	const char *text = fcvm_buffer_text(contents);

	if (!text)
		return fcvm_fail_memory(err);
	if (strlen(text) < contents->length)
		return fcvm_fail(err, -EBADMSG,
				 "it has NUL bytes, as UTF-16 does; save it as UTF-8");
	*ret_text = fcvm_skip_bom(text);
	return 0;
}

int settings_parse_json(const char *text, cJSON **ret_settings, struct fcvm_error *err)
{
	const char *end = text;
	bool is_blank = !text[strspn(text, " \t\r\n")];
	FCVM_AUTO_JSON cJSON *settings =
		is_blank ? cJSON_CreateObject() : cJSON_ParseWithOpts(text, &end, true);
	size_t line = 1;

	if (!settings) {
		for (; text < end; text++)
			line += *text == '\n';
		return fcvm_fail(err, -EBADMSG, "it is not JSON (at line %zu)", line);
	}
	if (!cJSON_IsObject(settings))
		return fcvm_fail(err, -EBADMSG, "it is not a JSON object");
	*ret_settings = FCVM_TAKE(settings);
	return 0;
}

int settings_parse_toml(const char *text, cJSON **ret_settings, struct fcvm_error *err)
{
	/* With -I, no module comes from the working directory. */
	char *const argv[] = { "python3", "-I", "-S", "-c", (char *)toml_to_json, NULL };
	FCVM_AUTO_BUFFER struct fcvm_buffer answer = { 0 };

	int status = helper_run(argv, text, &answer);
	if (status < 0)
		return fcvm_fail_code(err, status, "reading it takes Python 3.11: run python3");
	const char *json = fcvm_buffer_text(&answer) ?: "";

	if (status != 0 || !*json)
		return fcvm_fail(err, -EIO, "python3 failed to read it");
	if (*json != '{')
		return fcvm_fail(err, -EBADMSG, "%.*s", (int)strcspn(json, "\n"), json);
	return settings_parse_json(json, ret_settings, err);
}

cJSON *settings_get(const cJSON *object, const char *key)
{
	cJSON *member = cJSON_IsObject(object) ? cJSON_GetObjectItem(object, key) : NULL;

	return cJSON_IsNull(member) ? NULL : member;
}

static const struct {
	cJSON_bool (*suits)(const cJSON *value);
	bool is_array;
	const char *title;
} types[] = {
	[SETTING_FLAG] = { cJSON_IsBool, false, "true or false, without quotes" },
	[SETTING_TEXT] = { cJSON_IsString, false, "a string" },
	[SETTING_TABLE] = { cJSON_IsObject, false, "a table" },
	[SETTING_TEXTS] = { cJSON_IsString, true, "an array of strings" },
	[SETTING_TABLES] = { cJSON_IsObject, true, "an array of tables, in double brackets" },
};

static bool has_type(const cJSON *value, enum setting_type type)
{
	const cJSON *item;

	if (!types[type].is_array)
		return types[type].suits(value);
	cJSON_ArrayForEach(item, value)
		if (!types[type].suits(item))
			return false;
	return cJSON_IsArray(value);
}

int settings_check(const cJSON *object, const struct setting *known, struct fcvm_error *err)
{
	for (; known->key; known++) {
		const cJSON *value = settings_get(object, known->key);

		if (value && !has_type(value, known->type))
			return fcvm_fail(err, -EINVAL, "\"%s\" must be %s", known->key,
					 types[known->type].title);
	}
	return 0;
}
