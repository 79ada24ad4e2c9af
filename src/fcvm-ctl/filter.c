#include "filter.h"

#include <regex.h>
#include <string.h>

#include "text/parse.h"

static int name_matches(const char *pattern, const cJSON *record, struct fcvm_error *err)
{
	regex_t compiled;

	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
		return fcvm_fail(err, -EINVAL, "--filter: \"%s\" is not a regular expression",
				 pattern);
	bool matches = regexec(&compiled, fcvm_json_text(record, "name"), 0, NULL, 0) == 0;

	regfree(&compiled);
	return matches;
}

static bool has_label(const char *wanted, const cJSON *record)
{
	FCVM_AUTO_FREE char *key = strndup(wanted, strcspn(wanted, "="));
	const char *value = cJSON_GetStringValue(
		fcvm_json_get(fcvm_json_get(fcvm_json_get(record, "config"), "labels"), key));

	return value && (!strchr(wanted, '=') || strcmp(value, strchr(wanted, '=') + 1) == 0);
}

static int passes(const char *filter, const cJSON *record, struct fcvm_error *err)
{
	const char *value = strchrnul(filter, '=') + (strchr(filter, '=') != NULL);
	int64_t status;

	if (fcvm_after_prefix(filter, "name="))
		return name_matches(value, record, err);
	if (fcvm_after_prefix(filter, "id="))
		return fcvm_after_prefix(fcvm_json_text(record, "vm_id"), value) != NULL;
	if (fcvm_after_prefix(filter, "label="))
		return has_label(value, record);
	if (fcvm_after_prefix(filter, "status="))
		return strcmp(fcvm_json_text(record, "status"), value) == 0;
	if (fcvm_after_prefix(filter, "health="))
		return strcmp(fcvm_json_text(record, "health_status"), value) == 0;
	if (fcvm_after_prefix(filter, "ancestor="))
		return strcmp(fcvm_json_text(fcvm_json_get(record, "config"), "image"), value) == 0;
	if (fcvm_after_prefix(filter, "exited=") &&
	    fcvm_parse_number(value, 0, 255, &status, err) == 0)
		return strcmp(fcvm_json_text(record, "status"), "exited") == 0 &&
		       fcvm_json_number(record, "exit_code") == status;
	return fcvm_fail(err, -EINVAL,
			 "--filter: \"%s\" is not id=, name=, label=, status=, health=, exited= or "
			 "ancestor= with a value",
			 filter);
}

static bool are_alternatives(const char *a, const char *b)
{
	return a == b ||
	       (strncmp(a, b, strcspn(a, "=") + 1) == 0 && !fcvm_after_prefix(a, "label="));
}

int filter_passes(const struct fcvm_list *filters, const cJSON *record, struct fcvm_error *err)
{
	bool matches = true;

	for (size_t i = 0; i < filters->count; i++) {
		bool any = false;

		for (size_t j = 0; j < filters->count; j++) {
			int r = are_alternatives(filters->items[i], filters->items[j])
					? passes(filters->items[j], record, err)
					: 0;

			if (r < 0)
				return r;
			any = any || r > 0;
		}
		matches = matches && any;
	}
	return matches;
}
