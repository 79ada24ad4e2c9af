#include "core/variables.h"

#include <string.h>

static char **find_variable(const struct fcvm_list *env, const char *name, size_t length)
{
	for (size_t i = 0; i < env->count; i++)
		if (strncmp(env->items[i], name, length) == 0 && env->items[i][length] == '=')
			return &env->items[i];
	return NULL;
}

void fcvm_env_set(struct fcvm_list *env, const char *assignment)
{
	char **slot = find_variable(env, assignment, strcspn(assignment, "="));

	if (!slot) {
		fcvm_list_add(env, assignment);
		return;
	}
	char *copy = strdup(assignment);

	env->failed |= !copy;
	if (!copy)
		return;
	free(*slot);
	*slot = copy;
}

void fcvm_env_merge(struct fcvm_list *env, const struct fcvm_list *overrides)
{
	for (size_t i = 0; i < overrides->count; i++)
		fcvm_env_set(env, overrides->items[i]);
	env->failed |= overrides->failed;
}

void fcvm_env_default(struct fcvm_list *env, const char *name, const char *value)
{
	if (!fcvm_env_get(env, name))
		fcvm_list_printf(env, "%s=%s", name, value);
}

const char *fcvm_env_get(const struct fcvm_list *env, const char *name)
{
	size_t length = strlen(name);
	char **slot = find_variable(env, name, length);

	return slot ? *slot + length + 1 : NULL;
}
