#include "text/env.h"

#include <ctype.h>
#include <string.h>

#include "core/variables.h"
#include "text/parse.h"

const char *fcvm_getenv(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

bool fcvm_getenv_flag(const char *name)
{
	const char *value = fcvm_getenv(name) ?: "0";

	return strcmp(value, "0") != 0 && strcasecmp(value, "false") != 0 &&
	       strcasecmp(value, "no") != 0;
}

static const char *find_assignment(char *const *environment, const char *name)
{
	for (; environment && *environment; environment++) {
		const char *rest = fcvm_after_prefix(*environment, name);

		if (rest && *rest == '=')
			return *environment;
	}
	return NULL;
}

/* Adds to the end of `assignments`, whatever that has. */
static int add_assignment(const char *text, char *const *callers, struct fcvm_list *assignments,
			  struct fcvm_error *err)
{
	if (!*text || *text == '=')
		return fcvm_fail(err, -EINVAL, "a variable needs a name, as in NAME=value");
	const char *assignment = strchr(text, '=') ? text : find_assignment(callers, text);

	if (assignment)
		fcvm_list_add(assignments, assignment);
	return assignments->failed ? fcvm_fail_memory(err) : 0;
}

int fcvm_env_parse_one(const char *text, char *const *callers, struct fcvm_list *env,
		       struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list one = { 0 };

	int r = add_assignment(text, callers, &one, err);
	if (r < 0 || one.count == 0)
		return r;
	fcvm_env_set(env, one.items[0]);
	return env->failed ? fcvm_fail_memory(err) : 0;
}

static bool starts_assignment(const char *text)
{
	if (!isalpha((unsigned char)*text) && *text != '_')
		return false;
	while (isalnum((unsigned char)*text) || *text == '_')
		text++;
	return *text == '=';
}

int fcvm_env_parse_list(const char *text, char *const *callers, struct fcvm_list *env,
			struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list pieces = { 0 };

	for (const char *piece = text; piece;) {
		size_t length = strcspn(piece, ",");

		if (!starts_assignment(piece))
			return fcvm_env_parse_one(text, callers, env, err);
		fcvm_list_add_bytes(&pieces, piece, length);
		piece = piece[length] ? piece + length + 1 : NULL;
	}
	fcvm_env_merge(env, &pieces);
	return env->failed ? fcvm_fail_memory(err) : 0;
}

static int parse_line(const char *line, char *const *callers, bool is_label,
		      struct fcvm_list *assignments, struct fcvm_error *err)
{
	if (strchr(line, '\r'))
		return fcvm_fail(err, -EINVAL,
				 "it has a carriage return inside; end lines with LF or CRLF");
	line += strspn(line, " \t");
	if (!*line || *line == '#')
		return 0;
	if (strcspn(line, " \t") < strcspn(line, "="))
		return fcvm_fail(err, -EINVAL,
				 "the name \"%.*s\" has a space in it; write NAME=value",
				 (int)MIN(strcspn(line, "="), 100), line);
	if (!is_label)
		return add_assignment(line, callers, assignments, err);
	if (*line == '=')
		return fcvm_fail(err, -EINVAL, "a label needs a key, as in KEY=value");
	fcvm_list_printf(assignments, "%s%s", line, strchr(line, '=') ? "" : "=");
	return assignments->failed ? fcvm_fail_memory(err) : 0;
}

static int parse_file(struct fcvm_buffer *contents, char *const *callers, bool has_labels,
		      struct fcvm_list *env, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list assignments = { 0 };
	char *rest = fcvm_buffer_text(contents);

	if (!rest)
		return fcvm_fail_memory(err);
	if (strlen(rest) != contents->length)
		return fcvm_fail(err, -EILSEQ,
				 "it has NUL bytes, as UTF-16 does; save it as UTF-8");
	rest += fcvm_skip_bom(rest) - rest;

	for (unsigned number = 1; rest; number++) {
		char *line = strsep(&rest, "\n");

		for (size_t length = strlen(line); length > 0 && line[length - 1] == '\r';)
			line[--length] = '\0';
		int r = parse_line(line, callers, has_labels, &assignments, err);
		if (r < 0)
			return fcvm_fail_within(err, r, "line %u", number);
	}
	fcvm_env_merge(env, &assignments);
	return env->failed ? fcvm_fail_memory(err) : 0;
}

int fcvm_env_parse_file(struct fcvm_buffer *contents, char *const *callers, struct fcvm_list *env,
			struct fcvm_error *err)
{
	return parse_file(contents, callers, false, env, err);
}

int fcvm_env_parse_labels(struct fcvm_buffer *contents, struct fcvm_list *labels,
			  struct fcvm_error *err)
{
	return parse_file(contents, NULL, true, labels, err);
}
