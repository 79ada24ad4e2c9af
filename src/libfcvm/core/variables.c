#include "core/variables.h"

#include <search.h>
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

/* Takes two slots of a list. */
static int compare_names(const void *a, const void *b)
{
	const char *first = *(char *const *)a, *second = *(char *const *)b;

	return strncmp(first, second, strcspn(first, "=") + 1);
}

static void leave_alone(void *slot)
{
	(void)slot;
}

/* Leaves each name in its first place, with its last value. */
static void drop_repeats(struct fcvm_list *env)
{
	void *slots_by_name = NULL;
	size_t kept = 0;

	for (size_t i = 0; i < env->count; i++) {
		char *assignment = FCVM_TAKE(env->items[i]), **slot = &env->items[kept];

		*slot = assignment;
		char **const *first = tsearch(slot, &slots_by_name, compare_names);

		env->failed |= !first;
		if (!first || *first == slot) {
			kept++;
			continue;
		}
		free(**first);
		**first = FCVM_TAKE(*slot);
	}
	env->count = kept;
	tdestroy(slots_by_name, leave_alone);
}

void fcvm_env_merge(struct fcvm_list *env, const struct fcvm_list *overrides)
{
	fcvm_list_extend(env, overrides);
	if (overrides->count > 0)
		drop_repeats(env);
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
