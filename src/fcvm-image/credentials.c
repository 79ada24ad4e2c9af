#include "credentials.h"

#include <fcntl.h>
#include <nettle/base64.h>
#include <stdio.h>
#include <string.h>

#include "bounds.h"
#include "core/io.h"
#include "helper.h"
#include "text/env.h"
#include "text/json.h"
#include "text/parse.h"

#define HUB_LOGIN "https://index.docker.io/v1/"

void auth_list_usual_files(struct fcvm_list *paths)
{
	const char *home = fcvm_getenv("HOME") ?: "/nonexistent";

	if (fcvm_getenv("XDG_RUNTIME_DIR"))
		fcvm_list_printf(paths, "%s/containers/auth.json", fcvm_getenv("XDG_RUNTIME_DIR"));
	else
		fcvm_list_printf(paths, "/run/containers/%u/auth.json", geteuid());
	if (fcvm_getenv("XDG_CONFIG_HOME"))
		fcvm_list_printf(paths, "%s/containers/auth.json", fcvm_getenv("XDG_CONFIG_HOME"));
	else
		fcvm_list_printf(paths, "%s/.config/containers/auth.json", home);
	if (fcvm_getenv("DOCKER_CONFIG"))
		fcvm_list_printf(paths, "%s/config.json", fcvm_getenv("DOCKER_CONFIG"));
	else
		fcvm_list_printf(paths, "%s/.docker/config.json", home);
}

/*
 * How well a key fits: its length if it is the registry or a path down to the repository, else 0.
 */
static size_t fit(const char *key, const struct fcvm_reference *reference)
{
	static const char *const hub_names[] = { "index.docker.io", "registry-1.docker.io" };
	const char *after_scheme =
		fcvm_after_prefix(key, "https://") ?: fcvm_after_prefix(key, "http://");
	char wanted[sizeof(reference->name)], offered[sizeof(reference->name)];

	/* With a scheme, the path is the API's and not a repository's. */
	key = after_scheme ?: key;
	int length = (int)(after_scheme ? strcspn(key, "/") : strlen(key));

	length -= length > 0 && key[length - 1] == '/';
	snprintf(offered, sizeof(offered), "%.*s/", length, key);
	snprintf(wanted, sizeof(wanted), "%s/%s/", reference->registry, reference->repository);
	for (size_t i = 0; i < FCVM_COUNT(hub_names); i++)
		if (strncmp(offered, hub_names[i], (size_t)length) == 0 && !hub_names[i][length])
			snprintf(offered, sizeof(offered), "docker.io/");
	return fcvm_after_prefix(wanted, offered) ? strlen(offered) : 0;
}

bool auth_key_is_for(const char *key, const char *registry)
{
	struct fcvm_reference bare = { 0 };

	snprintf(bare.registry, sizeof(bare.registry), "%s", registry);
	return fit(key, &bare) > 0;
}

const char *auth_key_of(const char *registry)
{
	return strcmp(registry, "docker.io") == 0 ? HUB_LOGIN : registry;
}

static const cJSON *best_entry(const cJSON *table, const struct fcvm_reference *reference)
{
	const cJSON *entry, *best = NULL;
	size_t best_fit = 0;

	cJSON_ArrayForEach(entry, table) {
		size_t entry_fit = entry->string ? fit(entry->string, reference) : 0;

		if (entry_fit > best_fit) {
			best = entry;
			best_fit = entry_fit;
		}
	}
	return best;
}

void credentials_set_password(struct credentials *credentials, const char *user,
			      const char *password)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer pair = { 0 };

	fcvm_buffer_printf(&pair, "%s:%s", user, password);
	credentials->basic = calloc(1, BASE64_ENCODE_RAW_LENGTH(pair.length) + 1);
	if (credentials->basic)
		base64_encode_raw(credentials->basic, pair.length, pair.data);
}

static void ask_helper(const char *name, const struct fcvm_reference *reference,
		       struct credentials *credentials)
{
	const char *server = auth_key_of(reference->registry);
	FCVM_AUTO_BUFFER struct fcvm_buffer answer = { 0 };
	char program[64 + FCVM_MAX_NAME_LENGTH];
	char *const argv[] = { program, "get", NULL };

	snprintf(program, sizeof(program), "docker-credential-%s", name);
	int status = fcvm_is_valid_name(name) ? helper_run(argv, server, &answer) : -EINVAL;
	const char *text = fcvm_buffer_text(&answer) ?: "";
	FCVM_AUTO_JSON cJSON *login = status == 0 ? cJSON_Parse(text) : NULL;
	const char *user = fcvm_json_text(login, "Username"),
		   *secret = fcvm_json_text(login, "Secret");

	if (status < 0)
		fcvm_error_set_code(&credentials->helper_problem, status, "run %s", program);
	else if (!login && !strstr(text, "credentials not found"))
		fcvm_error_set(&credentials->helper_problem, "%s failed: %.*s", program,
			       status == 0 ? 0 : (int)MIN(strcspn(text, "\n"), 200), text);
	else if (strcmp(user, "<token>") == 0)
		credentials->identity_token = strdup(secret);
	else if (*secret)
		credentials_set_password(credentials, user, secret);
}

bool credentials_exist(const struct credentials *credentials)
{
	return credentials->basic || credentials->identity_token;
}

static void read_entry(const cJSON *entry, struct credentials *credentials)
{
	if (*fcvm_json_text(entry, "identitytoken"))
		credentials->identity_token = strdup(fcvm_json_text(entry, "identitytoken"));
	if (*fcvm_json_text(entry, "auth"))
		credentials->basic = strdup(fcvm_json_text(entry, "auth"));
	else if (*fcvm_json_text(entry, "password"))
		credentials_set_password(credentials, fcvm_json_text(entry, "username"),
					 fcvm_json_text(entry, "password"));
}

static int read_contents(struct auth_file *file, bool is_needed, struct fcvm_error *err)
{
	int r = fcvm_read_file(AT_FDCWD, file->path, MAX_DOCUMENT_SIZE, &file->contents);

	if (r < 0 && (is_needed || (r != -ENOENT && r != -EACCES && r != -ENOTDIR)))
		return fcvm_fail_code(err, r, "read %s", file->path);
	return fcvm_buffer_text(&file->contents) ? 0 : fcvm_fail_memory(err);
}

int auth_file_read(struct auth_file *file, struct fcvm_error *err)
{
	bool is_needed = file->path;

	file->path = file->path ?: fcvm_getenv("REGISTRY_AUTH_FILE");
	return file->path ? read_contents(file, is_needed, err) : 0;
}

static int search_file(const struct auth_file *source, const struct fcvm_reference *reference,
		       struct credentials *credentials, struct fcvm_error *err)
{
	const char *text = source->contents.length > 0 ? (const char *)source->contents.data : "";
	FCVM_AUTO_JSON cJSON *file = cJSON_Parse(text);

	if (!cJSON_IsObject(file) && strspn(text, " \t\r\n") < source->contents.length)
		return fcvm_fail(err, -EBADMSG, "%s is not JSON in UTF-8; mend it, or log in again",
				 source->path);

	const char *helper =
		cJSON_GetStringValue(best_entry(fcvm_json_get(file, "credHelpers"), reference))
			?: fcvm_json_text(file, "credsStore");

	if (*helper)
		ask_helper(helper, reference, credentials);
	if (!credentials_exist(credentials))
		read_entry(best_entry(fcvm_json_get(file, "auths"), reference), credentials);
	return 0;
}

int credentials_find(const struct fcvm_reference *reference, const struct auth_file *auth_file,
		     struct credentials *credentials, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list paths = { 0 };
	int r = 0;

	if (auth_file->path)
		return search_file(auth_file, reference, credentials, err);
	auth_list_usual_files(&paths);
	for (size_t i = 0; i < paths.count && r == 0 && !credentials_exist(credentials); i++) {
		struct auth_file file = { paths.items[i] };

		r = read_contents(&file, false, err)
			    ?: search_file(&file, reference, credentials, err);
		fcvm_buffer_free(&file.contents);
	}
	return r;
}

void credentials_free(struct credentials *credentials)
{
	free(FCVM_TAKE(credentials->basic));
	free(FCVM_TAKE(credentials->identity_token));
}
