#include "changes.h"

#include <string.h>

#include "core/buffer.h"
#include "core/variables.h"
#include "text/parse.h"
#include "text/words.h"

#define BLANKS " \t"

struct change {
	cJSON *defaults;
	const char *key, *value;
};

static bool read_array(const char *text, struct fcvm_list *words)
{
	FCVM_AUTO_JSON cJSON *holder = cJSON_CreateObject();

	fcvm_json_set(holder, "words", cJSON_ParseWithOpts(text, NULL, true) ?: cJSON_CreateNull());
	fcvm_json_strings(holder, "words", words);
	const cJSON *array = fcvm_json_get(holder, "words");

	return cJSON_IsArray(array) && (size_t)cJSON_GetArraySize(array) == words->count;
}

/* It takes quotes and backslashes, and refuses what a Dockerfile would expand. */
static int split(const char *text, struct fcvm_list *words, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };
	FCVM_AUTO_LIST struct fcvm_list all = { 0 };

	/* After a command's name, NAME=VALUE is a plain word. */
	fcvm_buffer_printf(&line, "words %s", text);
	int r = fcvm_buffer_text(&line)
			? fcvm_split_command_line(fcvm_buffer_text(&line), &all, err)
			: fcvm_fail_memory(err);
	if (r == 0 && strcmp(all.items[0], "words") != 0)
		return fcvm_fail(err, -EINVAL,
				 "put what has a shell's characters in single quotes");
	for (size_t i = 1; i < all.count; i++)
		fcvm_list_add(words, all.items[i]);
	return r;
}

/* NAME=VALUE..., or one NAME and the rest as its value. */
static int split_pairs(const char *text, struct fcvm_list *pairs, struct fcvm_error *err)
{
	size_t length = strcspn(text, BLANKS "=");

	if (text[length] != '=' && text[length])
		fcvm_list_printf(pairs, "%.*s=%s", (int)length, text,
				 text + length + strspn(text + length, BLANKS));
	int r = pairs->count > 0 ? 0 : split(text, pairs, err);

	for (size_t i = 0; i < pairs->count && r == 0; i++)
		if (pairs->items[i][0] == '=' || !strchr(pairs->items[i], '='))
			r = fcvm_fail(err, -EINVAL, "\"%.200s\" is not NAME=VALUE",
				      pairs->items[i]);
	return r;
}

static cJSON *object_of(const struct change *change)
{
	if (!cJSON_IsObject(fcvm_json_get(change->defaults, change->key)))
		fcvm_json_set(change->defaults, change->key, cJSON_CreateObject());
	return fcvm_json_get(change->defaults, change->key);
}

static int set_command(const struct change *change, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list words = { 0 };

	if (!read_array(change->value, &words)) {
		fcvm_list_free(&words);
		fcvm_list_add(&words, "/bin/sh");
		fcvm_list_add(&words, "-c");
		fcvm_list_add(&words, change->value);
	}
	fcvm_json_set_strings(change->defaults, change->key, &words);
	return words.failed ? fcvm_fail_memory(err) : 0;
}

static int set_text(const struct change *change, struct fcvm_error *err)
{
	(void)err;
	fcvm_json_set_text(change->defaults, change->key, change->value);
	return 0;
}

static int set_directory(const struct change *change, struct fcvm_error *err)
{
	return change->value[0] == '/' ? set_text(change, err)
				       : fcvm_fail(err, -EINVAL, "it needs an absolute path");
}

static int set_signal(const struct change *change, struct fcvm_error *err)
{
	int64_t number;

	return fcvm_parse_signal(change->value, &number, err) ?: set_text(change, err);
}

static int set_variables(const struct change *change, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list env = { 0 };
	FCVM_AUTO_LIST struct fcvm_list pairs = { 0 };

	int r = split_pairs(change->value, &pairs, err);

	fcvm_json_strings(change->defaults, change->key, &env);
	fcvm_env_merge(&env, &pairs);
	fcvm_json_set_strings(change->defaults, change->key, &env);
	return env.failed ? fcvm_fail_memory(err) : r;
}

static int set_labels(const struct change *change, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list pairs = { 0 };

	int r = split_pairs(change->value, &pairs, err);

	for (size_t i = 0; i < pairs.count && r == 0; i++) {
		char *rest = pairs.items[i];
		const char *name = strsep(&rest, "=");

		fcvm_json_set_text(object_of(change), name, rest);
	}
	return r;
}

static int add_volumes(const struct change *change, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list paths = { 0 };

	int r = read_array(change->value, &paths) ? 0 : split(change->value, &paths, err);

	for (size_t i = 0; i < paths.count && r == 0; i++) {
		if (paths.items[i][0] != '/')
			return fcvm_fail(err, -EINVAL, "it needs absolute paths");
		fcvm_json_set(object_of(change), paths.items[i], cJSON_CreateObject());
	}
	return r;
}

static int add_port(const struct change *change, char *text, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer key = { 0 };
	int64_t port;

	int r = fcvm_parse_number(strsep(&text, "/"), 1, UINT16_MAX, &port, err);
	if (r < 0)
		return r;
	if (text && strcmp(text, "tcp") != 0 && strcmp(text, "udp") != 0)
		return fcvm_fail(err, -EINVAL, "the protocol must be tcp or udp");
	fcvm_buffer_printf(&key, "%d/%s", (int)port, text ?: "tcp");
	if (!fcvm_buffer_text(&key))
		return fcvm_fail_memory(err);
	fcvm_json_set(object_of(change), fcvm_buffer_text(&key), cJSON_CreateObject());
	return 0;
}

static int add_ports(const struct change *change, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list ports = { 0 };

	int r = split(change->value, &ports, err);

	for (size_t i = 0; i < ports.count && r == 0; i++)
		r = add_port(change, ports.items[i], err);
	return r;
}

int change_apply(const char *change, cJSON *defaults, struct fcvm_error *err)
{
	static const struct {
		const char *name, *key;
		int (*apply)(const struct change *change, struct fcvm_error *err);
	} instructions[] = {
		{ "CMD", "Cmd", set_command },
		{ "ENTRYPOINT", "Entrypoint", set_command },
		{ "ENV", "Env", set_variables },
		{ "EXPOSE", "ExposedPorts", add_ports },
		{ "LABEL", "Labels", set_labels },
		{ "STOPSIGNAL", "StopSignal", set_signal },
		{ "USER", "User", set_text },
		{ "VOLUME", "Volumes", add_volumes },
		{ "WORKDIR", "WorkingDir", set_directory },
	};
	/* Podman also takes NAME=VALUE. */
	size_t length = strcspn(change, BLANKS "=");
	const char *value = change + length + (change[length] != '\0');

	value += strspn(value, BLANKS);
	for (size_t i = 0; i < FCVM_COUNT(instructions) && *value; i++) {
		const char *name = instructions[i].name;

		if (length != strlen(name) || strncasecmp(change, name, length) != 0)
			continue;
		int r = instructions[i].apply(
			&(struct change){ defaults, instructions[i].key, value }, err);

		return r < 0 ? fcvm_fail_within(err, r, "%s", name) : 0;
	}
	return fcvm_fail(err, -EINVAL,
			 "\"%.200s\" is not CMD, ENTRYPOINT, ENV, EXPOSE, LABEL, STOPSIGNAL, USER, "
			 "VOLUME or WORKDIR with a value",
			 change);
}
