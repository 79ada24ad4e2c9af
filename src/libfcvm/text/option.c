#include "text/option.h"

#include <string.h>

#include "text/mount.h"
#include "text/parse.h"

bool fcvm_option_is_named(const char *word, const char *name)
{
	const char *rest = fcvm_after_prefix(word, name);

	return rest && (!*rest || *rest == '=');
}

const char *fcvm_option_value(const char *word)
{
	const char *sign = strchr(word, '=');

	return sign ? sign + 1 : NULL;
}

int fcvm_option_set(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	if (option->value_name && !value)
		return fcvm_fail(err, -EINVAL, "--%s needs a value", option->name);
	if (!option->value_name && value && strcmp(value, "true") != 0 &&
	    strcmp(value, "false") != 0)
		return fcvm_fail(err, -EINVAL, "--%s takes true or false", option->name);
	int r = option->parse(option, value ?: "true", err);

	return r < 0 ? fcvm_fail_within(err, r, "--%s", option->name) : 0;
}

int fcvm_as_flag(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	(void)err;
	*(bool *)option->target = strcmp(value, "true") == 0;
	return 0;
}

int fcvm_as_negation(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	(void)err;
	*(bool *)option->target = strcmp(value, "false") == 0;
	return 0;
}

int fcvm_as_text(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	(void)err;
	*(const char **)option->target = value;
	return 0;
}

int fcvm_as_name(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_check_name(value, err) ?: fcvm_as_text(option, value, err);
}

int fcvm_as_item(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	struct fcvm_list *list = option->target;

	fcvm_list_add(list, value);
	return list->failed ? fcvm_fail_memory(err) : 0;
}

int fcvm_as_number(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_parse_number(value, option->min, option->max, option->target, err);
}

int fcvm_as_size(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_parse_size(value, option->min, option->max, option->target, err);
}

int fcvm_as_duration(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_parse_duration_ms(value, option->target, err);
}

int fcvm_as_mount(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_mounts_parse(option->target, (enum fcvm_mount_kind)option->min, value, err);
}

int fcvm_as_mounts(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_mounts_parse_list(option->target, (enum fcvm_mount_kind)option->min, value,
				      err);
}

int fcvm_as_signal(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	return fcvm_parse_signal(value, option->target, err);
}
