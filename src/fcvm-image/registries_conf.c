#include "registries_conf.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/io.h"
#include "settings_file.h"
#include "text/env.h"
#include "text/parse.h"

#define SYSTEM_FILE "/etc/containers/registries.conf"
#define WILDCARD "*."

static const char *text_of(const cJSON *table, const char *key)
{
	return cJSON_GetStringValue(settings_get(table, key)) ?: "";
}

static bool flag_of(const cJSON *table, const char *key)
{
	return cJSON_IsTrue(settings_get(table, key));
}

static int copy_location(const char *text, char **ret_copy, struct fcvm_error *err)
{
	size_t length = strlen(text);

	if (strstr(text, "://"))
		return fcvm_fail(err, -EINVAL,
				 "a prefix or location has no \"%.*s://\"; for plain HTTP, set "
				 "insecure = true",
				 (int)strcspn(text, ":"), text);
	while (length > 0 && text[length - 1] == '/')
		length--;
	*ret_copy = strndup(text, length);
	return *ret_copy ? 0 : fcvm_fail_memory(err);
}

static int read_mirror(const cJSON *json, bool is_digest_only, struct registry_mirror *mirror,
		       struct fcvm_error *err)
{
	static const struct setting known[] = {
		{ "location", SETTING_TEXT },
		{ "insecure", SETTING_FLAG },
		{ "pull-from-mirror", SETTING_TEXT },
		{ 0 },
	};
	const char *use = text_of(json, "pull-from-mirror");
	bool serves_all = !*use || strcmp(use, "all") == 0;

	int r = settings_check(json, known, err)
			?: copy_location(text_of(json, "location"), &mirror->location, err);
	if (r < 0)
		return r;
	if (!*mirror->location)
		return fcvm_fail(err, -EINVAL, "it has no location");
	if (*use && is_digest_only)
		return fcvm_fail(err, -EINVAL,
				 "pull-from-mirror cannot go with mirror-by-digest-only");
	mirror->is_insecure = flag_of(json, "insecure");
	mirror->serves_tags = (serves_all && !is_digest_only) || strcmp(use, "tag-only") == 0;
	mirror->serves_digests = serves_all || strcmp(use, "digest-only") == 0;
	if (!mirror->serves_tags && !mirror->serves_digests)
		return fcvm_fail(
			err, -EINVAL,
			"pull-from-mirror is \"%.40s\", and not all, digest-only or tag-only", use);
	return 0;
}

static int read_mirrors(const cJSON *json, struct registry_table *table, struct fcvm_error *err)
{
	const cJSON *mirrors = settings_get(json, "mirror"), *mirror;

	table->mirrors = calloc((size_t)cJSON_GetArraySize(mirrors) + 1, sizeof(*table->mirrors));
	if (!table->mirrors)
		return fcvm_fail_memory(err);
	cJSON_ArrayForEach(mirror, mirrors) {
		int r = read_mirror(mirror, flag_of(json, "mirror-by-digest-only"),
				    &table->mirrors[table->mirror_count++], err);

		if (r < 0)
			return fcvm_fail_within(err, r, "mirror %zu", table->mirror_count);
	}
	return 0;
}

/* The new table is the first of `conf`. */
static int add_table(struct registries_conf *conf, const char *file, const char *prefix,
		     const char *location, struct fcvm_error *err)
{
	struct registry_table *table = malloc(sizeof(*table));

	if (!table)
		return fcvm_fail_memory(err);
	*table = (struct registry_table){ file, .next = conf->tables };
	conf->tables = table;

	int r = copy_location(prefix, &table->prefix, err)
			?: copy_location(location, &table->location, err);
	if (r < 0)
		return r;
	const char *domain = fcvm_after_prefix(table->prefix, WILDCARD);

	if (!*table->prefix)
		return fcvm_fail(err, -EINVAL, "it has neither a prefix nor a location");
	if (domain && strpbrk(domain, "/:@"))
		return fcvm_fail(err, -EINVAL, "a wildcard is like *.example.com, not like %.200s",
				 prefix);
	/* A wildcard may be given as the location alone, and is no place to pull from. */
	if (strcmp(table->prefix, table->location) == 0)
		*table->location = '\0';
	return 0;
}

static int read_table(struct registries_conf *conf, const char *file, const cJSON *json,
		      struct fcvm_error *err)
{
	static const struct setting known[] = {
		{ "prefix", SETTING_TEXT },
		{ "location", SETTING_TEXT },
		{ "insecure", SETTING_FLAG },
		{ "blocked", SETTING_FLAG },
		{ "mirror", SETTING_TABLES },
		{ "mirror-by-digest-only", SETTING_FLAG },
		{ 0 },
	};
	const char *prefix = text_of(json, "prefix"), *location = text_of(json, "location");

	int r = settings_check(json, known, err)
			?: add_table(conf, file, *prefix ? prefix : location, location, err);
	if (r < 0)
		return r;
	if (*text_of(json, "pull-from-mirror"))
		return fcvm_fail(err, -EINVAL, "pull-from-mirror belongs in a [[registry.mirror]]");
	conf->tables->is_insecure = flag_of(json, "insecure");
	conf->tables->is_blocked = flag_of(json, "blocked");
	return read_mirrors(json, conf->tables, err);
}

/* An earlier table of the same file with the newest one's prefix, or NULL. */
static struct registry_table *find_twin(const struct registries_conf *conf)
{
	const struct registry_table *newest = conf->tables;

	for (struct registry_table *old = newest->next; old && old->file == newest->file;
	     old = old->next)
		if (strcmp(old->prefix, newest->prefix) == 0)
			return old;
	return NULL;
}

static void drop_newest(struct registries_conf *conf)
{
	struct registry_table *table = conf->tables;

	conf->tables = table->next;
	for (size_t i = 0; i < table->mirror_count; i++)
		free(table->mirrors[i].location);
	free(table->mirrors);
	free(table->prefix);
	free(table->location);
	free(table);
}

/* Within one file, the first table for a prefix counts. */
static int drop_repetition(struct registries_conf *conf, struct fcvm_error *err)
{
	const struct registry_table *twin = find_twin(conf);

	if (!twin)
		return 0;
	if (twin->is_blocked != conf->tables->is_blocked ||
	    twin->is_insecure != conf->tables->is_insecure)
		return fcvm_fail(err, -EINVAL,
				 "an earlier table for %.200s differs in insecure or blocked",
				 twin->prefix);
	drop_newest(conf);
	return 0;
}

/* The first format has [registries.insecure] and [registries.block], each with a list of hosts. */
static int read_old_list(struct registries_conf *conf, const char *file, const cJSON *lists,
			 const char *key, struct fcvm_error *err)
{
	const struct setting known[] = { { key, SETTING_TABLE }, { 0 } };
	const struct setting known_inside[] = { { "registries", SETTING_TEXTS }, { 0 } };
	const cJSON *list = settings_get(lists, key), *hosts = settings_get(list, "registries"),
		    *host;

	int r = settings_check(lists, known, err) ?: settings_check(list, known_inside, err);

	for (host = hosts ? hosts->child : NULL; host && r == 0; host = host->next) {
		r = add_table(conf, file, host->valuestring, "", err);
		if (r < 0)
			break;
		struct registry_table *twin = find_twin(conf), *table = twin ?: conf->tables;

		*(strcmp(key, "block") == 0 ? &table->is_blocked : &table->is_insecure) = true;
		if (twin)
			drop_newest(conf);
	}
	return r < 0 ? fcvm_fail_within(err, r, "[registries.%s]", key) : 0;
}

static int read_document(struct registries_conf *conf, const char *file, const cJSON *document,
			 struct fcvm_error *err)
{
	static const struct setting known[] = {
		{ "registry", SETTING_TABLES },
		{ "registries", SETTING_TABLE },
		{ 0 },
	};
	const cJSON *tables = settings_get(document, "registry"), *table;
	const cJSON *lists = settings_get(document, "registries");
	size_t number = 0;

	int r = settings_check(document, known, err);
	if (r < 0)
		return r;
	cJSON_ArrayForEach(table, tables) {
		number++;
		r = read_table(conf, file, table, err) ?: drop_repetition(conf, err);
		if (r < 0)
			return fcvm_fail_within(err, r, "[[registry]] %zu", number);
	}
	return read_old_list(conf, file, lists, "block", err)
		       ?: read_old_list(conf, file, lists, "insecure", err);
}

/*
 * Distributions ship files with only comments, aliases and search lists, which must not make a pull
 * need Python. Whatever fcvm obeys has one of these words in a key, unless an escape spells it.
 */
static bool may_have_tables(const char *text)
{
	static const char *const words[] = { "prefix",	 "location", "mirror",
					     "insecure", "block",    "\\" };

	while (*(text += strspn(text, " \t\r\n"))) {
		const char *end = text + strcspn(text, "\r\n");

		for (const char *at = text; *text != '#' && at < end; at++)
			for (size_t i = 0; i < FCVM_COUNT(words); i++)
				if (strncasecmp(at, words[i], strlen(words[i])) == 0)
					return true;
		text = end;
	}
	return false;
}

static int read_file(struct registries_conf *conf, const char *file, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };
	FCVM_AUTO_JSON cJSON *document = NULL;
	const char *text = "";

	int r = settings_read(file, &contents, &text, err);

	if (r == 0 && may_have_tables(text))
		r = settings_parse_toml(text, &document, err)
			    ?: read_document(conf, file, document, err);
	return r < 0 ? fcvm_fail_within(err, r, "%s", file) : 0;
}

static bool exists(const char *path)
{
	return access(path, F_OK) == 0;
}

static int list_drop_ins(const char *main_file, struct fcvm_list *files, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	char directory[PATH_MAX + 8], path[2 * PATH_MAX];
	struct stat status;

	snprintf(directory, sizeof(directory), "%s.d", main_file);
	int r = exists(directory) ? fcvm_list_dir(AT_FDCWD, directory, &names) : 0;
	if (r < 0)
		return fcvm_fail_code(err, r, "%s", directory);
	for (size_t i = 0; i < names.count; i++) {
		snprintf(path, sizeof(path), "%s/%s", directory, names.items[i]);
		if (fnmatch("*.conf", names.items[i], 0) == 0 && stat(path, &status) == 0 &&
		    !S_ISDIR(status.st_mode))
			fcvm_list_add(files, path);
	}
	return 0;
}

static int list_files(struct fcvm_list *files, struct fcvm_error *err)
{
	const char *named = fcvm_getenv("CONTAINERS_REGISTRIES_CONF");
	char users[PATH_MAX];

	/* Podman does not let XDG_CONFIG_HOME move this one. */
	snprintf(users, sizeof(users), "%s/.config/containers/registries.conf",
		 fcvm_getenv("HOME") ?: "/nonexistent");
	bool is_users_alone = !named && exists(users);

	if (named || is_users_alone || exists(SYSTEM_FILE))
		fcvm_list_add(files, named ?: is_users_alone ? users : SYSTEM_FILE);
	int r = is_users_alone ? 0 : list_drop_ins(SYSTEM_FILE, files, err);

	if (r == 0)
		r = list_drop_ins(users, files, err);
	return files->failed ? fcvm_fail_memory(err) : r;
}

int registries_conf_read(struct registries_conf *conf, struct fcvm_error *err)
{
	int r = list_files(&conf->files, err);

	for (size_t i = 0; i < conf->files.count && r == 0; i++)
		r = read_file(conf, conf->files.items[i], err);
	return r;
}

void registries_conf_free(struct registries_conf *conf)
{
	while (conf->tables)
		drop_newest(conf);
	fcvm_list_free(&conf->files);
}

const char *registry_table_match(const struct registry_table *table, const char *name)
{
	if (fcvm_after_prefix(table->prefix, WILDCARD)) {
		const char *suffix = table->prefix + 1, *rest = name + strcspn(name, ":/");
		size_t length = strlen(suffix);

		return (size_t)(rest - name) > length && memcmp(rest - length, suffix, length) == 0
			       ? rest
			       : NULL;
	}
	const char *rest = fcvm_after_prefix(name, table->prefix);

	/* So, as in Podman, a prefix with no port fits every port of its host. */
	return rest && (!*rest || strchr(":/@", *rest)) ? rest : NULL;
}

/* Between prefixes of one length, Podman takes the wildcard. */
static size_t rank(const struct registry_table *table)
{
	return 2 * strlen(table->prefix) + (*table->prefix == '*');
}

const struct registry_table *registries_conf_find(const struct registries_conf *conf,
						  const char *name)
{
	const struct registry_table *best = NULL;

	for (const struct registry_table *table = conf->tables; table; table = table->next)
		if (registry_table_match(table, name) && (!best || rank(table) > rank(best)))
			best = table;
	return best;
}
