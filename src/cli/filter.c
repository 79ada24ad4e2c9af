#include "cli/filter.h"

#include <regex.h>
#include <string.h>

#include "core/buffer.h"
#include "text/labels.h"
#include "text/parse.h"

static const cJSON *follow(const cJSON *json, const char *path)
{
	FCVM_AUTO_FREE char *keys = strdup(path);

	for (char *rest = keys; rest;)
		json = fcvm_json_get(json, strsep(&rest, "."));
	return keys ? json : NULL;
}

static int refuse(const struct cli_filters *filters, const char *filter, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer names = { 0 };

	for (const struct cli_filter_key *key = filters->keys; key->name; key++)
		fcvm_buffer_printf(&names, "%s%s=",
				   key == filters->keys ? ""
				   : key[1].name	? ", "
							: " or ",
				   key->name);
	return fcvm_fail(err, -EINVAL, "\"%.100s\" is not %s with a value", filter,
			 fcvm_buffer_text(&names) ?: "");
}

static int test(const struct cli_filters *filters, const char *filter, const cJSON *record,
		struct fcvm_error *err)
{
	for (const struct cli_filter_key *key = filters->keys; key->name; key++) {
		const char *rest = fcvm_after_prefix(filter, key->name);

		if (rest && *rest == '=')
			return key->test(rest + 1, key->path ? follow(record, key->path) : record,
					 err);
	}
	return refuse(filters, filter, err);
}

int cli_filters_check(const struct cli_filters *filters, struct fcvm_error *err)
{
	for (size_t i = 0; i < filters->given.count; i++)
		if (test(filters, filters->given.items[i], NULL, err) < 0)
			return fcvm_fail_within(err, -EINVAL, "--filter");
	return 0;
}

static bool are_alternatives(const char *a, const char *b)
{
	return a == b ||
	       (strncmp(a, b, strcspn(a, "=") + 1) == 0 && !fcvm_after_prefix(a, "label="));
}

bool cli_filters_pass(const struct cli_filters *filters, const cJSON *record)
{
	const struct fcvm_list *given = &filters->given;
	struct fcvm_error ignored;

	for (size_t i = 0; i < given->count; i++) {
		bool any = false;

		for (size_t j = 0; j < given->count && !any; j++)
			any = are_alternatives(given->items[i], given->items[j]) &&
			      test(filters, given->items[j], record, &ignored) > 0;
		if (!any)
			return false;
	}
	return true;
}

int cli_filters_apply(const struct cli_filters *filters, cJSON *records, struct fcvm_error *err)
{
	int r = records ? cli_filters_check(filters, err) : fcvm_fail_memory(err);
	if (r < 0)
		return r;
	for (cJSON *record = records->child, *next; record; record = next) {
		next = record->next;
		if (!cli_filters_pass(filters, record))
			cJSON_Delete(cJSON_DetachItemViaPointer(records, record));
	}
	return 0;
}

int cli_filter_equals(const char *value, const cJSON *text, struct fcvm_error *err)
{
	(void)err;
	return strcmp(cJSON_GetStringValue(text) ?: "", value) == 0;
}

int cli_filter_starts(const char *value, const cJSON *text, struct fcvm_error *err)
{
	(void)err;
	return fcvm_after_prefix(cJSON_GetStringValue(text) ?: "", value) != NULL;
}

int cli_filter_matches(const char *value, const cJSON *text, struct fcvm_error *err)
{
	regex_t compiled;

	if (regcomp(&compiled, value, REG_EXTENDED | REG_NOSUB) != 0)
		return fcvm_fail(err, -EINVAL, "\"%s\" is not a regular expression", value);
	bool matches = regexec(&compiled, cJSON_GetStringValue(text) ?: "", 0, NULL, 0) == 0;

	regfree(&compiled);
	return matches;
}

int cli_filter_label(const char *value, const cJSON *labels, struct fcvm_error *err)
{
	(void)err;
	return fcvm_labels_have(labels, value);
}

int cli_filter_agrees(const char *value, bool fact, struct fcvm_error *err)
{
	if (strcmp(value, "true") == 0 || strcmp(value, "1") == 0)
		return fact;
	if (strcmp(value, "false") == 0 || strcmp(value, "0") == 0)
		return !fact;
	return fcvm_fail(err, -EINVAL, "\"%s\" is not true or false", value);
}
