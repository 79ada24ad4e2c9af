#include "credentials.h"

#include <fcntl.h>
#include <nettle/base64.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "bounds.h"
#include "core/io.h"
#include "text/env.h"
#include "text/json.h"
#include "text/parse.h"

#define HUB_LOGIN "https://index.docker.io/v1/"

static void list_usual_files(struct fcvm_list *paths)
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

static void set_password(struct credentials *credentials, const char *user, const char *password)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer pair = { 0 };

	fcvm_buffer_printf(&pair, "%s:%s", user, password);
	credentials->basic = calloc(1, BASE64_ENCODE_RAW_LENGTH(pair.length) + 1);
	if (credentials->basic)
		base64_encode_raw(credentials->basic, pair.length, pair.data);
}

/* Returns its status as waitpid(2) gives it, or a negative errno. */
static int run_helper(const char *program, const char *server, struct fcvm_buffer *answer)
{
	FCVM_AUTO_CLOSE int input = memfd_create("server", MFD_CLOEXEC);
	FCVM_AUTO_CLOSE int output = memfd_create("answer", MFD_CLOEXEC);
	char *const argv[] = { (char *)program, "get", NULL };
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	if (input < 0 || output < 0 || fcvm_pwrite_all(input, server, strlen(server), 0) < 0)
		return fcvm_errno();
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	int r = -posix_spawnp(&pid, program, &actions, NULL, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	if (r < 0)
		return r;
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || lseek(output, 0, SEEK_SET) < 0)
		return fcvm_errno();
	return fcvm_read_to_end(output, MAX_DOCUMENT_SIZE, answer) ?: status;
}

static void ask_helper(const char *name, const struct fcvm_reference *reference,
		       struct credentials *credentials)
{
	const char *server =
		strcmp(reference->registry, "docker.io") == 0 ? HUB_LOGIN : reference->registry;
	FCVM_AUTO_BUFFER struct fcvm_buffer answer = { 0 };
	char program[64 + FCVM_MAX_NAME_LENGTH];

	snprintf(program, sizeof(program), "docker-credential-%s", name);
	int status = fcvm_is_valid_name(name) ? run_helper(program, server, &answer) : -EINVAL;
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
		set_password(credentials, user, secret);
}

static bool is_found(const struct credentials *credentials)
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
		set_password(credentials, fcvm_json_text(entry, "username"),
			     fcvm_json_text(entry, "password"));
}

static int search_file(const char *path, const struct fcvm_reference *reference,
		       struct credentials *credentials, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };

	int r = fcvm_read_file(AT_FDCWD, path, MAX_DOCUMENT_SIZE, &contents);
	if (r < 0)
		return fcvm_fail_code(err, r, "read %s", path);
	const char *text = fcvm_buffer_text(&contents) ?: "";
	FCVM_AUTO_JSON cJSON *file = cJSON_Parse(text);

	if (!cJSON_IsObject(file) && strspn(text, " \t\r\n") < contents.length)
		return fcvm_fail(err, -EBADMSG, "%s is not JSON in UTF-8; mend it, or log in again",
				 path);

	const char *helper =
		cJSON_GetStringValue(best_entry(fcvm_json_get(file, "credHelpers"), reference))
			?: fcvm_json_text(file, "credsStore");

	if (*helper)
		ask_helper(helper, reference, credentials);
	if (!is_found(credentials))
		read_entry(best_entry(fcvm_json_get(file, "auths"), reference), credentials);
	return 0;
}

int credentials_find(const struct fcvm_reference *reference, const char *auth_file,
		     struct credentials *credentials, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list paths = { 0 };

	if (auth_file)
		return search_file(auth_file, reference, credentials, err);
	if (fcvm_getenv("REGISTRY_AUTH_FILE"))
		fcvm_list_add(&paths, fcvm_getenv("REGISTRY_AUTH_FILE"));
	else
		list_usual_files(&paths);

	for (size_t i = 0; i < paths.count && !is_found(credentials); i++) {
		int r = search_file(paths.items[i], reference, credentials, err);

		if (r < 0 && r != -ENOENT && r != -EACCES && r != -ENOTDIR)
			return r;
	}
	return 0;
}

void credentials_free(struct credentials *credentials)
{
	free(FCVM_TAKE(credentials->basic));
	free(FCVM_TAKE(credentials->identity_token));
}
