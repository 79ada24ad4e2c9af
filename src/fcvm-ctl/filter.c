#include "filter.h"

#include <regex.h>
#include <string.h>

#include "store/image.h"
#include "store/restart.h"
#include "store/vm_record.h"
#include "text/labels.h"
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

/* By name too, since that may lead to another image by now, or to none. */
static bool has_ancestor(const char *wanted, const char *wanted_id, const cJSON *record)
{
	const cJSON *config = fcvm_json_get(record, "config");
	const char *name = fcvm_json_text(config, "image");
	const char *id = fcvm_json_text(config, "image_id");

	if (*wanted_id && strcmp(id, wanted_id) == 0)
		return true;
	return strcmp(name, wanted) == 0 || fcvm_image_has_id(id, wanted) ||
	       fcvm_reference_matches(name, wanted);
}

static int passes(const struct filters *filters, size_t index, const cJSON *record,
		  struct fcvm_error *err)
{
	const char *filter = filters->given.items[index];
	const char *value = strchrnul(filter, '=') + (strchr(filter, '=') != NULL);
	struct fcvm_restart_policy policy;
	int64_t status;

	if (fcvm_after_prefix(filter, "name="))
		return name_matches(value, record, err);
	if (fcvm_after_prefix(filter, "id="))
		return fcvm_after_prefix(fcvm_json_text(record, "vm_id"), value) != NULL;
	if (fcvm_after_prefix(filter, "label="))
		return fcvm_labels_have(fcvm_json_get(fcvm_json_get(record, "config"), "labels"),
					value);
	if (fcvm_after_prefix(filter, "status="))
		return strcmp(fcvm_json_text(record, "status"), value) == 0;
	if (fcvm_after_prefix(filter, "health="))
		return strcmp(fcvm_json_text(record, "health_status"), value) == 0;
	if (fcvm_after_prefix(filter, "ancestor="))
		return has_ancestor(value, filters->image_ids.items[index], record);
	if (fcvm_after_prefix(filter, "exited=") &&
	    fcvm_parse_number(value, 0, 255, &status, err) == 0)
		return fcvm_vm_record_status(record) == FCVM_VM_EXITED &&
		       fcvm_json_number(record, "exit_code") == status;
	if (fcvm_after_prefix(filter, "restart-policy=") &&
	    fcvm_restart_policy_parse(value, &policy, err) == 0)
		return fcvm_restart_policy_of(record).kind == policy.kind;
	if (fcvm_after_prefix(filter, "should-start-on-boot=") &&
	    (strcmp(value, "true") == 0 || strcmp(value, "false") == 0))
		return fcvm_json_flag(record, "should_start_on_boot") == (*value == 't');
	return fcvm_fail(err, -EINVAL,
			 "--filter: \"%s\" is not id=, name=, label=, status=, health=, exited=, "
			 "ancestor=, restart-policy= or should-start-on-boot= with a value",
			 filter);
}

static bool are_alternatives(const char *a, const char *b)
{
	return a == b ||
	       (strncmp(a, b, strcspn(a, "=") + 1) == 0 && !fcvm_after_prefix(a, "label="));
}

int filters_prepare(struct filters *filters, const struct fcvm_store *store, struct fcvm_error *err)
{
	for (size_t i = 0; i < filters->given.count; i++) {
		const char *ancestor = fcvm_after_prefix(filters->given.items[i], "ancestor=");
		FCVM_AUTO_IMAGE struct fcvm_image image = FCVM_IMAGE_INIT;
		struct fcvm_error ignored;

		if (ancestor)
			fcvm_image_open(store, ancestor, &image, &ignored);
		fcvm_list_add(&filters->image_ids, image.id);
		int r = filters->image_ids.failed ? fcvm_fail_memory(err)
						  : passes(filters, i, NULL, err);
		if (r < 0)
			return r;
	}
	return 0;
}

bool filters_pass(const struct filters *filters, const cJSON *record)
{
	const struct fcvm_list *given = &filters->given;
	struct fcvm_error ignored;

	for (size_t i = 0; i < given->count; i++) {
		bool any = false;

		for (size_t j = 0; j < given->count && !any; j++)
			any = are_alternatives(given->items[i], given->items[j]) &&
			      passes(filters, j, record, &ignored) > 0;
		if (!any)
			return false;
	}
	return true;
}
