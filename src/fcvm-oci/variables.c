#include "variables.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "core/process.h"
#include "core/variables.h"

#define MAX_NAME 256

static const char *get_of_service(const struct fcvm_list *env, const char *name, const char *end,
				  const char *suffix)
{
	char whole[MAX_NAME];

	snprintf(whole, sizeof(whole), "%.*s%s", (int)(end - name), name, suffix);
	return fcvm_env_get(env, whole);
}

/* The kubelet sets these three together, which tells them from a user's DB_SERVICE_HOST. */
static bool is_service(const struct fcvm_list *env, const char *name, const char *end)
{
	const char *host = get_of_service(env, name, end, "_SERVICE_HOST");
	const char *url = get_of_service(env, name, end, "_PORT");

	return host && url && get_of_service(env, name, end, "_SERVICE_PORT") &&
	       strstr(strstr(url, "://") ?: "", host);
}

static bool is_service_link(const struct fcvm_list *env, const char *name)
{
	static const char *const suffixes[] = {
		"_SERVICE_HOST", "_SERVICE_PORT", "_SERVICE_PORT_*", "_PORT",
		"_PORT_[0-9]*_@(TCP|UDP|SCTP)?(_PROTO|_PORT|_ADDR)"
	};

	for (const char *end = name; (end = strchr(end, '_')); end++)
		for (size_t i = 0; i < FCVM_COUNT(suffixes); i++)
			if (fnmatch(suffixes[i], end, FNM_EXTMATCH) == 0 &&
			    is_service(env, name, end))
				return true;
	return false;
}

static bool is_engines(const struct fcvm_list *env, const char *name, const char *value,
		       const char *home)
{
	const char *const usual[][2] = {
		{ "HOME", home },
		{ "PATH", FCVM_USUAL_PATH },
		{ "TERM", "xterm" },
		{ "container", "podman" },
	};

	for (size_t i = 0; i < FCVM_COUNT(usual); i++)
		if (strcmp(name, usual[i][0]) == 0)
			return strcmp(value, usual[i][1]) == 0;
	return strcmp(name, "HOSTNAME") == 0 || is_service_link(env, name);
}

static void list_names(const struct fcvm_list *env, struct fcvm_list *names)
{
	for (size_t i = 0; i < env->count; i++)
		fcvm_list_add_bytes(names, env->items[i], strcspn(env->items[i], "="));
}

void variables_compare(const struct fcvm_list *wanted, const struct fcvm_list *running,
		       const char *home, struct fcvm_list *names)
{
	FCVM_AUTO_LIST struct fcvm_list env = { 0 }, all = { 0 };

	/* An engine may give a name twice. */
	fcvm_env_merge(&env, wanted);
	list_names(&env, &all);
	list_names(running, &all);
	fcvm_list_sort(&all);
	for (size_t i = 0; i < all.count; i++) {
		const char *name = all.items[i];
		const char *own = fcvm_env_get(&env, name), *had = fcvm_env_get(running, name);
		bool agrees =
			own && (had ? strcmp(own, had) == 0 : is_engines(&env, name, own, home));

		if (!agrees && !fcvm_list_has(names, name))
			fcvm_list_add(names, name);
	}
	names->failed |= env.failed || all.failed;
}
