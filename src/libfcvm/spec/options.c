#include "spec/options.h"

#include <limits.h>
#include <string.h>

#include "spec/parsers.h"
#include "vmm/machine.h"

/* clang-format off */
#define TYPE_OF(member) _Generic(((struct fcvm_spec *)NULL)->member, \
	bool: FCVM_MEMBER_FLAG, \
	int: FCVM_MEMBER_INT, \
	unsigned: FCVM_MEMBER_INT, \
	int64_t: FCVM_MEMBER_NUMBER, \
	const char *: FCVM_MEMBER_TEXT, \
	struct fcvm_list: FCVM_MEMBER_LIST, \
	struct fcvm_mounts: FCVM_MEMBER_MOUNTS)
#define INTO(member, ...) { offsetof(struct fcvm_spec, member), TYPE_OF(member), __VA_ARGS__ }
/* clang-format on */

const struct fcvm_spec_option fcvm_spec_options[] = {
#include "spec/options.def"
	{ 0 },
};

static const struct fcvm_spec untouched = FCVM_SPEC_INIT;

bool fcvm_is_for_start(const struct fcvm_spec_option *row)
{
	return row->verbs != FCVM_VERB_EXEC;
}

bool fcvm_is_for_network(const struct fcvm_spec_option *row)
{
	return row->traits & FCVM_OPTION_NETWORK;
}

bool fcvm_is_for_runner(const struct fcvm_spec_option *row)
{
	return fcvm_is_for_start(row) && !fcvm_is_for_network(row);
}

bool fcvm_is_for_exec(const struct fcvm_spec_option *row)
{
	return row->verbs & FCVM_VERB_EXEC;
}

bool fcvm_is_for_claim(const struct fcvm_spec_option *row)
{
	return row->traits & FCVM_OPTION_LATE;
}

const struct fcvm_spec_option *fcvm_spec_find(const char *word, fcvm_spec_filter *filter)
{
	for (const struct fcvm_spec_option *row = fcvm_spec_options; row->name; row++)
		if (filter(row) && (fcvm_option_is_named(word, row->name) ||
				    (row->alias && fcvm_option_is_named(word, row->alias))))
			return row;
	return NULL;
}

static void *member_of(const struct fcvm_spec *spec, const struct fcvm_spec_option *row)
{
	return (char *)spec + row->member.offset;
}

struct fcvm_option fcvm_spec_bind(struct fcvm_spec *spec, const struct fcvm_spec_option *row)
{
	return (struct fcvm_option){
		.name = row->name,
		.value_name = row->value_name,
		.help = row->help,
		.parse = row->member.parse,
		.target = member_of(spec, row),
		.min = row->member.min,
		.max = row->member.max,
		.environment = spec->environment,
	};
}

int fcvm_spec_set(struct fcvm_spec *spec, const struct fcvm_spec_option *row, const char *value,
		  struct fcvm_error *err)
{
	const struct fcvm_option option = fcvm_spec_bind(spec, row);

	return fcvm_option_set(&option, value, err);
}

static bool is_given(const struct fcvm_spec *spec, const struct fcvm_spec_option *row)
{
	const void *member = member_of(spec, row), *initial = member_of(&untouched, row);

	switch (row->member.type) {
	case FCVM_MEMBER_FLAG:
		return *(const bool *)member;
	case FCVM_MEMBER_INT:
		return *(const int *)member != *(const int *)initial;
	case FCVM_MEMBER_NUMBER:
		return *(const int64_t *)member != *(const int64_t *)initial;
	case FCVM_MEMBER_TEXT:
		return *(const char *const *)member;
	case FCVM_MEMBER_LIST:
		return ((const struct fcvm_list *)member)->count > 0;
	default:
		return ((const struct fcvm_mounts *)member)->count > 0;
	}
}

/* Another row may have set the same member. */
static bool may_be_given(const struct fcvm_spec_option *given, unsigned verbs)
{
	for (const struct fcvm_spec_option *row = fcvm_spec_options; row->name; row++)
		if (row->member.offset == given->member.offset &&
		    ((row->verbs & verbs) || (row->traits & FCVM_OPTION_NEVER_REFUSED)))
			return true;
	return false;
}

const struct fcvm_spec_option *fcvm_spec_find_misplaced(const struct fcvm_spec *spec,
							unsigned verbs)
{
	for (const struct fcvm_spec_option *row = fcvm_spec_options; row->name; row++)
		if (is_given(spec, row) && !may_be_given(row, verbs))
			return row;
	return NULL;
}

static void record_member(const void *member, const struct fcvm_spec_option *row, cJSON *config)
{
	switch (row->member.type) {
	case FCVM_MEMBER_FLAG:
		fcvm_json_set_flag(config, row->key, *(const bool *)member);
		break;
	case FCVM_MEMBER_INT:
		fcvm_json_set_number(config, row->key, *(const int *)member);
		break;
	case FCVM_MEMBER_NUMBER:
		fcvm_json_set_number(config, row->key, *(const int64_t *)member);
		break;
	case FCVM_MEMBER_TEXT:
		fcvm_json_set_text(config, row->key, *(const char *const *)member);
		break;
	case FCVM_MEMBER_LIST:
		fcvm_json_set_strings(config, row->key, member);
		break;
	default:
		fcvm_json_set(config, row->key, fcvm_mounts_to_json(member));
	}
}

static void record_all_but(const struct fcvm_spec *spec, unsigned traits, cJSON *config)
{
	for (const struct fcvm_spec_option *row = fcvm_spec_options; row->name; row++)
		if (row->key && !(row->traits & traits))
			record_member(member_of(spec, row), row, config);
}

void fcvm_spec_record(const struct fcvm_spec *spec, cJSON *config)
{
	record_all_but(spec, 0, config);
}

void fcvm_spec_record_visible(const struct fcvm_spec *spec, cJSON *config)
{
	record_all_but(spec, FCVM_OPTION_INVISIBLE, config);
}

static int keep_text(struct fcvm_spec *spec, const char *text, const char **ret_copy,
		     struct fcvm_error *err)
{
	fcvm_list_add(&spec->texts, text);
	if (spec->texts.failed)
		return fcvm_fail_memory(err);
	*ret_copy = spec->texts.items[spec->texts.count - 1];
	return 0;
}

static int inherit_member(struct fcvm_spec *spec, const struct fcvm_spec_option *row,
			  const cJSON *config, struct fcvm_error *err)
{
	void *member = member_of(spec, row);

	switch (row->member.type) {
	case FCVM_MEMBER_FLAG:
		*(bool *)member = fcvm_json_flag(config, row->key);
		return 0;
	case FCVM_MEMBER_INT:
		*(int *)member = (int)fcvm_json_number(config, row->key);
		return 0;
	case FCVM_MEMBER_NUMBER:
		*(int64_t *)member = fcvm_json_number(config, row->key);
		return 0;
	case FCVM_MEMBER_TEXT:
		return keep_text(spec, fcvm_json_text(config, row->key), member, err);
	case FCVM_MEMBER_LIST:
		fcvm_json_strings(config, row->key, member);
		return ((struct fcvm_list *)member)->failed ? fcvm_fail_memory(err) : 0;
	default:
		return fcvm_mounts_from_json(fcvm_json_get(config, row->key), member, err);
	}
}

int fcvm_spec_inherit(struct fcvm_spec *spec, const cJSON *config, bool is_same_vm,
		      struct fcvm_error *err)
{
	int r = 0;

	for (const struct fcvm_spec_option *row = fcvm_spec_options; row->name && r == 0; row++) {
		bool is_passed_on = row->key && (is_same_vm || !(row->traits & FCVM_OPTION_OWN));
		const cJSON *value = is_passed_on ? fcvm_json_get(config, row->key) : NULL;

		if (value && !cJSON_IsNull(value) && !is_given(spec, row))
			r = inherit_member(spec, row, config, err);
	}
	return r;
}

void fcvm_spec_free(struct fcvm_spec *spec)
{
	for (const struct fcvm_spec_option *row = fcvm_spec_options; row->name; row++) {
		if (row->member.type == FCVM_MEMBER_LIST)
			fcvm_list_free(member_of(spec, row));
		else if (row->member.type == FCVM_MEMBER_MOUNTS)
			fcvm_mounts_free(member_of(spec, row));
	}
	fcvm_list_free(&spec->texts);
}
