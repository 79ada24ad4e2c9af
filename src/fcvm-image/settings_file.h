/* Reading other programs' settings, in JSON or TOML. Messages leave the file's name to the caller.
 */
#pragma once

#include "core/buffer.h"
#include "core/error.h"
#include "text/json.h"

/* Points at the file's text, which `contents` owns, after any byte order mark. */
int settings_read(const char *path, struct fcvm_buffer *contents, const char **ret_text,
		  struct fcvm_error *err);

/* Both give an object. TOML takes Python, so it cannot be parsed once the process is confined. */
int settings_parse_json(const char *text, cJSON **ret_settings, struct fcvm_error *err);
int settings_parse_toml(const char *text, cJSON **ret_settings, struct fcvm_error *err);

/* NULL for a member that is missing or null. A key's case is ignored, as Go's parsers ignore it. */
cJSON *settings_get(const cJSON *object, const char *key);

enum setting_type {
	SETTING_FLAG,
	SETTING_TEXT,
	SETTING_TABLE,
	SETTING_TEXTS,
	SETTING_TABLES
};

struct setting {
	const char *key;
	enum setting_type type;
};

/* Checks the types of the members that `known` lists, up to an entry of zeros. */
int settings_check(const cJSON *object, const struct setting *known, struct fcvm_error *err);
